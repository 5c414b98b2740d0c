#include <ramie/io.h>
#include <ramie/tabular.h>
#include <unistd.h>

#include <thread>

#include "support/compare.h"

namespace ramie::testing {
namespace {

using tabular::Predictor;
using tabular::Row;

const Row kKnown = {{"user", "u0001"}, {"Device", " phone"}, {"price", "12.5"}, {"tags", "news|music"}, {"other", "x"}};
const Row kUnknown = {{"user", "nobody"}, {"device", ""}, {"price", "NA"}, {"tags", "chess"}};

// These figures are what the model gave when it was stored. They must never change.
TEST(Predictor, AModelOfFormatVersion1PredictsAsItDid) {
  const Predictor model(RAMIE_FIXTURES "/model1");
  EXPECT_THAT(model.columns(), ::testing::ElementsAre("user", "device", "price", "tags"));
  EXPECT_EQ(model.positive(), "yes");
  EXPECT_NEAR(model.predict(kKnown), 0.223866, 1e-5);
  EXPECT_NEAR(model.predict(kUnknown), 0.213255, 1e-5);

  const Predictor quantized(RAMIE_FIXTURES "/model1_dlrm_int8");
  EXPECT_NEAR(quantized.predict(kKnown), 0.226005, 1e-5);
  EXPECT_NEAR(quantized.predict(kUnknown), 0.245157, 1e-5);
}

TEST(Predictor, ThreadsAndBatchesOfAnySizeAgree) {
  const Predictor model(RAMIE_FIXTURES "/model1");
  const std::array expected = {model.predict(kKnown), model.predict(kUnknown)};
  std::vector<std::jthread> threads;
  for (const size_t count : {0, 1, 2, 3, 5, 100, 1024, 1025}) {
    threads.emplace_back([&, count] {
      std::vector<Row> rows;
      while (rows.size() < count) rows.push_back(rows.size() % 2 == 0 ? kKnown : kUnknown);
      for (int round = 0; round < 20; ++round) {
        const std::vector<float> all = model.predict(rows);
        ASSERT_EQ(all.size(), count);
        for (size_t i = 0; i < count; ++i) ASSERT_NEAR(all[i], expected[i % 2], 1e-6);
      }
    });
  }
}

TEST(Predictor, ABadRowOrFolderIsNamed) {
  const Predictor model(RAMIE_FIXTURES "/model1");
  std::vector rows = {kKnown, kKnown};
  rows[1]["price"] = "cheap";
  EXPECT_FAILS(model.predict(rows), R"(row 1, column "price": "cheap" is not a number)");
  rows[1].erase("price");
  EXPECT_FAILS(model.predict(rows), "the row lacks it");
  EXPECT_THROW(Predictor(RAMIE_FIXTURES), io::FileError);
  EXPECT_FAILS(Predictor(RAMIE_FIXTURES "/tables1"), "not one of ramie train");
}

TEST(Tabular, ALogIsTrainedOnAndMeasuredWithoutTheProgram) {
  const std::filesystem::path folder = ::testing::TempDir() + "tabular" + std::to_string(getpid());
  const tabular::Logs log{{RAMIE_FIXTURES "/run1/log.csv"}};
  std::string said;
  tabular::TrainOptions options{log, folder, {"clicked", "price"}};
  std::tie(options.time, options.epochs) = std::pair{"time", 1};
  tabular::train(options, {[&](const std::string& line) { said += line; }});
  EXPECT_THAT(said, ::testing::HasSubstr(R"(and the number "price")"));
  EXPECT_EQ(tabular::evaluate(options.out, log).rows, 400);
  EXPECT_THAT(Predictor(options.out).labels(), ::testing::ElementsAre("clicked", "price"));
  EXPECT_THROW(tabular::train(options), io::FileError);
  options.overwrite = true;
  EXPECT_THROW(tabular::train(options, {.should_stop = [] { return true; }}), tabular::Interrupted);
  std::filesystem::remove_all(folder);
}

}  // namespace
}  // namespace ramie::testing
