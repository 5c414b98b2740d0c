#pragma once

#include "libs/tabular/events.h"
#include "libs/tabular/network.h"
#include "ramie/optim.h"

// A model's folder is a checkpoint of `ramie::embedding`. docs/train.md has the format.

namespace ramie::detail::tabular {

/// The folder within a model's that marks its run as unfinished. It is removed at the end, so no user would pick the
/// name.
inline constexpr const char* kCheckpoint = "ramie-checkpoint";
/// The note that a model has if it has learnt nothing, and that of its validations: for each, the epochs and the loss.
inline constexpr const char *kUseless = "warning", *kCurve = "curve";
/// The array of the users' latest events.
inline constexpr const char* kEvents = "events";

/// It replaces what was there at one stroke. All processes call it.
void save_model(const std::filesystem::path& folder, const Schema& schema, const Network& network,
                const optim::State& optimizer = {});

/// Throws `io::FileError` unless the folder has a whole model, in a version that this one knows.
Schema load_schema(const std::filesystem::path& folder);
/// Its weights, in the places of these. Tables may have come, gone or gained rows.
std::pair<Network, optim::State> load_weights(const std::filesystem::path& folder, const Network& network,
                                              const optim::State& optimizer = {});

struct Model {
  Schema schema;
  Network network;
};
/// For prediction. Both parts are of one save, even while a trainer writes the folder.
Model load_model(const std::filesystem::path& folder);

/// Those that it has stored.
Events events_of(const Schema& schema);

}  // namespace ramie::detail::tabular
