#pragma once

#include "libs/tabular/network.h"
#include "ramie/optim.h"

// A model's folder is a checkpoint of `ramie::embedding`. docs/train.md has the format.

namespace ramie::detail::tabular {

/// All about a model but its weights.
struct Schema {
  Columns columns;
  Architecture architecture;
  std::string label, positive, negative;
  std::string weight;                         ///< The column of the rows' weights, or nothing.
  std::string format;                         ///< Of the files that it was trained on.
  Decimal decimal = Decimal::unknown;         ///< Of those too.
  DateOrder time_order = DateOrder::unknown;  ///< Of their column of times.
  io::Metadata notes;                         ///< Whatever else the trainer wants to keep.
};

/// It replaces what was there at one stroke. All processes call it.
void save_model(const std::filesystem::path& folder, const Schema& schema, const Network& network,
                const optim::State& optimizer = {});

/// Throws `io::FileError` unless the folder has a whole model, in a version that this one knows.
Schema load_schema(const std::filesystem::path& folder);
/// Its weights, in the places of these. The tables may have gained rows.
std::pair<Network, optim::State> load_weights(const std::filesystem::path& folder, const Network& network,
                                              const optim::State& optimizer = {});

struct Model {
  Schema schema;
  Network network;
};
/// For prediction. Both parts are of one save, even while a trainer writes the folder.
Model load_model(const std::filesystem::path& folder);

}  // namespace ramie::detail::tabular
