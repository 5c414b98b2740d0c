#pragma once

#include "libs/tabular/logs/source.h"
#include "ramie/detail/arrow.h"

namespace ramie::detail::tabular {

SourcePtr open_arrow_file(const std::string& path, ArrowFile::Kind kind, const Reading& reading);

}  // namespace ramie::detail::tabular
