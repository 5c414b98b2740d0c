#include "libs/embedding/json.h"

#include <fmt/ranges.h>

#include "libs/embedding/config.h"

namespace ramie {
namespace detail {
namespace {

constexpr int kDeepest = 8;
constexpr std::array kShardings = {"table_wise", "row_wise", "column_wise", "table_row_wise", "grid", "data_parallel"};
constexpr std::array kOptimizers = {"sgd", "adagrad", "row_wise_adagrad", "adam", "partial_row_wise_adam"};

int64_t whole_number(const Json& json) {
  if (!json.is_number_integer()) fail("{:.40} is not a whole number", json.dump());
  return json;
}

}  // namespace

const char* name_of(embedding::Sharding::Kind kind) { return kShardings[static_cast<int>(kind)]; }

Json to_json(const embedding::Sharding& sharding) {
  Json json = {{"sharding", name_of(sharding.kind)}};
  if (!sharding.devices.empty()) json["devices"] = std::vector(sharding.devices.begin(), sharding.devices.end());
  if (sharding.columns != 1) json["columns"] = sharding.columns;
  if (sharding.host != 0) json["host"] = sharding.host;
  return json;
}

Json to_json(const TableData& table) {
  const embedding::Table& config = table.config;
  Json json = {{"name", config.name},
               {"rows", config.rows},
               {"width", config.width},
               {"dtype", config.bits == 4 ? "int4" : name_of(config.dtype)},
               {"hash", config.id_map   ? "id_map"
                        : config.hashed ? "splitmix64"
                                        : "none"},
               {"features", config.features},
               {"pooling", config.pooling == embedding::Pooling::mean ? "mean" : "sum"},
               {"optimizer", config.optimizer ? kOptimizers[static_cast<int>(config.optimizer->kind)] : "none"},
               {"plan", to_json(table.sharding)}};
  if (config.init_bound) json["init_bound"] = *config.init_bound;
  if (config.id_map) {
    json["id_map"] = {{"admit_after", config.id_map->admit_after},
                      {"evict_by", config.id_map->evict_by == embedding::IdMap::Eviction::age ? "age" : "frequency"}};
  }
  if (config.optimizer) {
    const auto& [b1, b2, eps, weight_decay, l2] = config.optimizer->options;
    json["options"] = {{"learning_rate", config.optimizer->learning_rate},
                       {"eps", eps},
                       {"beta1", b1},
                       {"beta2", b2},
                       {"weight_decay", weight_decay},
                       {"l2", l2}};
  }
  return json;
}

embedding::Sharding sharding_from(const Json& json) {
  const auto name = json.at("sharding").get<std::string>();
  const auto* kind = std::ranges::find(kShardings, name);
  if (kind == kShardings.end())
    fail(R"(there is no sharding "{:.40}"; they are {})", name, fmt::join(kShardings, ", "));
  embedding::Sharding sharding{static_cast<embedding::Sharding::Kind>(kind - kShardings.begin())};
  for (const auto& [key, value] : json.items()) {
    if (key == "devices")
      std::ranges::transform(value.get<Json::array_t>(), std::back_inserter(sharding.devices), whole_number);
    else if (key == "columns" || key == "host")
      (key == "host" ? sharding.host : sharding.columns) = whole_number(value);
    else if (key != "sharding")
      fail(R"(a sharding has no "{:.40}")", key);
  }
  return sharding;
}

std::string text_of(const Json& json, int indent) try { return json.dump(indent); } catch (const Json::type_error&) {
  fail("names and metadata must be UTF-8 text");
}

Json parse_json(const std::string& text) {
  return Json::parse(text, [](int depth, Json::parse_event_t /*event*/, Json& /*parsed*/) {
    if (depth > kDeepest) fail("the JSON is nested more than {} deep", kDeepest);
    return true;
  });
}

}  // namespace detail

std::string embedding::to_json(const Plan& plan) {
  std::vector<std::string> lines;
  for (const auto& [name, sharding] : plan)
    lines.push_back(fmt::format("\n  {}: {}", detail::text_of(name), detail::text_of(detail::to_json(sharding))));
  return fmt::format("{{{}\n}}\n", fmt::join(lines, ","));
}

embedding::Plan embedding::plan_from_json(const std::string& text, SourceLocation where) {
  const detail::Scope scope("plan_from_json", where);
  try {
    Plan plan;
    for (const auto& [name, sharding] : detail::parse_json(text).get<detail::Json::object_t>())
      plan.emplace(name, detail::sharding_from(sharding));
    return plan;
  } catch (const detail::Json::exception& error) {
    detail::fail("this is not a plan: {}", error.what());
  }
}

}  // namespace ramie
