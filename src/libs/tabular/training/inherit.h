#pragma once

#include "libs/tabular/network.h"

namespace ramie::detail::tabular {

/// `fresh`, with the weights of the model in a folder, whose schema is `earlier`. A column that is new to it begins
/// with no effect.
Network inherited(const std::filesystem::path& folder, const Schema& earlier, const Schema& schema, Network fresh);

}  // namespace ramie::detail::tabular
