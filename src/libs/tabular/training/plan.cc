#include "libs/tabular/training/plan.h"

#include "ramie/device.h"

#include <fstream>
#include <sstream>

namespace ramie::detail::tabular {
namespace {

embedding::Sharding::Kind kind_named(std::string name) {
  std::ranges::replace(name, '-', '_');
  if (name.find_first_not_of("abcdefghijklmnopqrstuvwxyz_") != std::string::npos)
    throw Error("there is no sharding " + in_quotes(name));
  return embedding::plan_from_json(fmt::format(R"({{"any": {{"sharding": "{}"}}}})", name), {nullptr, 0})
      .at("any")
      .kind;
}

}  // namespace

embedding::Proposal plan_for(const Schema& schema, const TrainOptions& options, int64_t batch_size) try {
  const std::vector<embedding::Table> tables = tables_for(schema, options.learning_rate);
  embedding::PlannerOptions wishes{.devices = std::ssize(devices()),
                                   .batch_size = batch_size,
                                   .devices_per_host = std::ssize(devices()) / process_count()};
  for (const std::string& given : options.sharding) {
    if (const size_t equals = given.rfind('='); given.ends_with(".json")) {
      const std::ifstream file(given);
      if (!file) throw Error("cannot read " + given);
      for (const auto& [name, sharding] :
           embedding::plan_from_json((std::ostringstream() << file.rdbuf()).str(), {nullptr, 0}))
        wishes.fixed[folded(name)] = sharding;
    } else if (equals != std::string::npos) {
      wishes.allowed[folded(given.substr(0, equals))] = {kind_named(folded(given.substr(equals + 1)))};
    } else if (given != "auto") {
      for (const embedding::Table& table : tables) wishes.allowed.try_emplace(table.name, 1, kind_named(folded(given)));
    }
  }
  return embedding::propose(tables, wishes, {nullptr, 0});
} catch (const Error& error) {
  refuse<OptionError>("--sharding: {}", error.what());
}

}  // namespace ramie::detail::tabular
