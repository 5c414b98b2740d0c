#include "libs/tabular/folder.h"

#include <fmt/format.h>

#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>

#include "ramie/core.h"

namespace ramie::detail::tabular {

NLOHMANN_JSON_SERIALIZE_ENUM(Column::Role, {{Column::Role::number, "number"},
                                            {Column::Role::category, "category"},
                                            {Column::Role::bag, "bag"},
                                            {Column::Role::vector, "vector"},
                                            {Column::Role::time, "time"}})
NLOHMANN_JSON_SERIALIZE_ENUM(DateOrder, {{DateOrder::unknown, "unknown"},
                                         {DateOrder::day_first, "day_first"},
                                         {DateOrder::month_first, "month_first"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Decimal, {{Decimal::unknown, "unknown"},
                                       {Decimal::point, "point"},
                                       {Decimal::comma, "comma"},
                                       {Decimal::doubtful, "doubtful"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Label::Kind, {{Label::Kind::classes, "classes"},
                                           {Label::Kind::threshold, "threshold"},
                                           {Label::Kind::number, "number"}})
// What earlier versions lack has its default.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Column, name, role, separator, edges, center, spread, centers, spreads,
                                                date_order, counts_seconds, is_of_user, place, in_use, folds_case,
                                                missing_share, magnitude, first_fresh, first_newcomer, needed)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Label, column, kind, positive, negative, comparison, threshold, center, spread)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Architecture, kind, width, is_quantized, bits)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Schema, columns, architecture, labels, weight, time, user, item,
                                                history, history_from, history_separator, format, header, left_out,
                                                lists_left_out, decimal, time_order, notes)

namespace {

namespace fs = std::filesystem;
using nlohmann::json;

constexpr const char* kVersion = "3";

const std::map<std::string, DType> kStoredTypes = {
    {"uint8", uint8}, {"int32", int32}, {"int64", int64}, {"uint64", uint64}, {"float32", float32}};

struct Stored {
  Network network;
  optim::State optimizer;
  std::vector<Array> hashes;     ///< Of each column's vocabulary.
  std::vector<Array> spellings;  ///< Of each column, pair after pair.
  NamedArrays arrays;
  RAMIE_FIELDS(network, optimizer, hashes, spellings, arrays);
};

io::Metadata metadata_of(const fs::path& folder) {
  const auto refuse = [&](std::string_view cause) {
    return io::FileError(fmt::format("{} {}", folder.string(), cause));
  };
  if (std::error_code ignored; !fs::exists(folder / "manifest.json", ignored))
    throw refuse("holds no model; ramie train makes one");
  io::Metadata metadata = embedding::load_metadata(folder);
  if (!metadata.contains("model_version")) throw refuse("holds a checkpoint, but not one of ramie train");
  if (const std::string& version = metadata["model_version"]; version != kVersion && version != "2" && version != "1")
    throw refuse(fmt::format("has format version {:.20}, and this Ramie reads up to version {}; use a newer one",
                             metadata["model_version"], kVersion));
  return metadata;
}

std::string manifest_in(const fs::path& folder) {
  return (std::ostringstream() << std::ifstream(folder / "manifest.json").rdbuf()).str();
}

Stored load_stored(const fs::path& folder, Stored like, const embedding::LoadOptions& options) {
  io::Metadata metadata = metadata_of(folder);
  metadata.try_emplace("spelling_sizes", "[]");
  for (const std::int64_t size : json::parse(metadata.at("vocabulary_sizes")))
    like.hashes.push_back(placeholder({size}, uint64));
  for (const std::int64_t size : json::parse(metadata.at("spelling_sizes")))
    like.spellings.push_back(placeholder({size}, uint64));
  const json types = json::parse(metadata.try_emplace("array_types", "{}").first->second);
  for (const auto& [name, type] : types.items()) {
    const auto shape = type.at("shape").get<std::vector<std::int64_t>>();
    like.arrays[name] = placeholder({shape.begin(), shape.end()}, kStoredTypes.at(type.at("dtype").get<std::string>()));
  }
  return embedding::load(folder, like, options);
}

}  // namespace

void save_model(const fs::path& folder, const Schema& schema, const Network& network, const optim::State& optimizer) {
  Stored stored{network, optimizer, {}, {}, schema.arrays};
  json types = json::object();
  for (const auto& [name, x] : schema.arrays)
    types[name] = {{"dtype", name_of(x.dtype())}, {"shape", std::vector(x.shape().begin(), x.shape().end())}};
  json sizes = json::array();
  json spelling_sizes = json::array();
  for (const Column& column : schema.columns) {
    stored.hashes.push_back(array(std::span(column.vocabulary.hashes())));
    sizes.push_back(column.vocabulary.size());
    std::vector<std::uint64_t> pairs;
    for (const auto& [lower, own] : column.spellings) pairs.insert(pairs.end(), {lower, own});
    spelling_sizes.push_back(pairs.size());
    stored.spellings.push_back(array(std::move(pairs)));
  }
  embedding::save(folder, stored,
                  {{"model_version", kVersion},
                   {"schema", json(schema).dump()},
                   {"array_types", types.dump()},
                   {"vocabulary_sizes", sizes.dump()},
                   {"spelling_sizes", spelling_sizes.dump()}});
}

Schema load_schema(const fs::path& folder) try {
  const json stored = json::parse(metadata_of(folder).at("schema"));
  Schema schema = stored;
  if (!stored.contains("labels"))
    schema.labels = {{stored.at("label"), Label::Kind::classes, stored.at("positive"), stored.at("negative")}};
  NamedArrays arrays = embedding::load_arrays(folder);
  for (const std::string_view prefix = "arrays."; const auto& [path, x] : arrays) {
    if (path.starts_with(prefix)) schema.arrays[path.substr(prefix.size())] = x;
  }
  for (std::size_t i = 0; i < schema.columns.size(); ++i) {
    for (const std::uint64_t hash : arrays.at(fmt::format("hashes.{}", i)).to_vector<std::uint64_t>())
      schema.columns[i].vocabulary.add(hash);
    if (!schema.columns[i].folds_case) continue;
    const auto pairs = arrays.at(fmt::format("spellings.{}", i)).to_vector<std::uint64_t>();
    for (std::size_t j = 0; j + 1 < pairs.size(); j += 2) schema.columns[i].spellings.emplace(pairs[j], pairs[j + 1]);
  }
  return schema;
} catch (const json::exception& error) {
  throw io::FileError(fmt::format("the model in {} is damaged: {}", folder.string(), error.what()));
}

std::pair<Network, optim::State> load_weights(const fs::path& folder, const Network& network,
                                              const optim::State& optimizer) {
  Stored stored = load_stored(folder, {network, optimizer}, {.grow = true, .partial = true});
  return {std::move(stored.network), std::move(stored.optimizer)};
}

Events events_of(const Schema& schema) {
  return Events(schema.arrays.contains(kEvents) ? schema.arrays.at(kEvents) : Array());
}

Model load_model(const fs::path& folder) {
  // A trainer may replace it between the reading of the two parts, which changes the manifest.
  for (std::string before = manifest_in(folder);;) {
    std::exception_ptr failure;
    Model model;
    try {
      model.schema = load_schema(folder);
      model.network = load_stored(folder, {Network(model.schema, {})}, {}).network;
    } catch (const Error&) {
      failure = std::current_exception();
    }
    if (const std::string now = manifest_in(folder); std::exchange(before, now) != now) continue;
    if (failure) std::rethrow_exception(failure);
    return model;
  }
}

}  // namespace ramie::detail::tabular
