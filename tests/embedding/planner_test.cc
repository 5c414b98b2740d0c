#include <fstream>
#include <numeric>
#include <sstream>

#include "embedding/reference.h"

namespace ramie::testing {
namespace {

TEST(Planner, SpreadsEqualTablesWholeAndEvenly) {
  Tables tables;
  for (const char* name : {"a", "b", "c", "d"}) tables.push_back({name, 1000, 16, {}, {}, Adagrad(0.1)});
  const Proposal proposal = propose(tables, {.devices = 4});
  EXPECT_THAT(proposal.bytes, ::testing::Each(128'000));
  EXPECT_THAT(to_string(proposal), HasSubstr("d  table_wise on 3\ndevice 0: 0.1 MB"));
}

TEST(Planner, SplitsWhatFitsNoDeviceAndCountsItsState) {
  const Tables tables = {{"big", 1000, 100, {}, {}, Adam(0.1)}, {"small", 10, 10}};
  EXPECT_THAT(propose(tables, {.devices = 4, .memory = 301'000}).bytes, ::testing::Each(::testing::Le(301'000)));
  EXPECT_THAT(message_of<OutOfMemoryError>([&] { propose(tables, {.devices = 4, .memory = 300'000}); }),
              HasSubstr("need at least 1200400 bytes, and 4 devices have 300000 each, 1200000 in all"));
}

TEST(Planner, ObeysConstraints) {
  const Tables tables = {{"a", 1000, 16}, {"b", 1000, 16}};
  const Plan plan =
      propose(tables, {.devices = 4, .allowed = {{"a", {Sharding::Kind::grid}}}, .fixed = {{"b", TableWise(2)}}}).plan;
  EXPECT_EQ(plan, (Plan{{"a", Grid(2, {0, 1, 2, 3})}, {"b", TableWise(2)}}));
  EXPECT_FAILS(propose(tables, {.bag_lengths = {{"c", 1}}}), R"(no table "c")");
  EXPECT_FAILS(propose(tables, {.devices = 0}), "needs 1 to");
}

TEST(Planner, BalancesAThousandTablesOnManyDevicesTheSameWayEachTime) {
  std::mt19937 random(0);
  Tables tables;
  PlannerOptions options{.devices = 64, .memory = int64_t{16} << 30, .devices_per_host = 8};
  while (tables.size() < 1000) {
    tables.push_back({std::to_string(tables.size()),
                      int64_t{10} << random() % 21,
                      int64_t{8} << random() % 5,
                      {},
                      {},
                      RowWiseAdagrad(0.1)});
    options.bag_lengths[tables.back().name] = 1 << random() % 8;
  }
  const Proposal proposal = propose(tables, options);
  EXPECT_LT(std::ranges::max(proposal.seconds),
            1.05 * std::accumulate(proposal.seconds.begin(), proposal.seconds.end(), 0.0) / 64);
  EXPECT_LE(std::ranges::max(proposal.bytes), options.memory);
  EXPECT_EQ(propose(tables, options).plan, proposal.plan);
}

TEST(Planner, PlansAreJson) {
  Plan plan;
  for (const Sharding& sharding : every_sharding(4)) plan.emplace("\"\n" + std::to_string(plan.size()), sharding);
  EXPECT_EQ(plan_from_json(to_json(plan)), plan);
  EXPECT_EQ(plan_from_json("\xEF\xBB\xBF{\r\n\"t\": {\"sharding\": \"row_wise\", \"devices\": [1, 0]}}\r\n"),
            (Plan{{"t", RowWise({1, 0})}}));
  EXPECT_FAILS(plan_from_json("[1"), "not a plan");
  EXPECT_FAILS(plan_from_json(R"({"t": {"sharding": "rows"}})"), R"(no sharding "rows")");
  EXPECT_FAILS(plan_from_json(R"({"t": {"sharding": "grid", "device": 1}})"), R"(has no "device")");
  EXPECT_FAILS(plan_from_json(R"({"t": {"sharding": "grid", "columns": 1.5}})"), "not a whole number");
  EXPECT_FAILS(plan_from_json(std::string(100'000, '[')), "nested");
}

TEST(Plan, OneOfVersionOneIsRead) {
  const Plan expected = {{"a", TableWise(1)},    {"b", RowWise({0, 2})}, {"c", ColumnWise()},
                         {"d", TableRowWise(1)}, {"e", Grid(2)},         {"f", DataParallel()}};
  EXPECT_EQ(plan_from_json((std::ostringstream() << std::ifstream(RAMIE_FIXTURES "/plan1.json").rdbuf()).str()),
            expected);
}

}  // namespace
}  // namespace ramie::testing
