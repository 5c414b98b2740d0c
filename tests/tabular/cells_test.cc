#include "libs/tabular/cells.h"

#include "libs/tabular/logs/splitter.h"
#include "libs/tabular/reader.h"
#include "support/compare.h"

namespace ramie::testing {
namespace {

using namespace detail::tabular;
using ::testing::ElementsAre;

TEST(Cells, ANumberIsReadWithEitherMarkUnlessThatLeavesADoubt) {
  for (const auto& [cell, value] : std::map<std::string, double>{
           {"+1.5", 1.5}, {"1,5", 1.5}, {"-2e3", -2000}, {"0,125", 0.125}, {"1,234.5", 1234.5}, {"1.234,5", 1234.5}})
    EXPECT_EQ(number_in(cell, Decimal::unknown), value) << cell;
  for (const char* cell : {"1,234", "inf", "1e999", "0x10", "1,2,3", "12 kg", "+-1", ",", "-,"})
    EXPECT_EQ(number_in(cell, Decimal::unknown), std::nullopt) << cell;
  EXPECT_EQ(number_in("1,234", Decimal::point), 1234);
  EXPECT_EQ(number_in("1,234", Decimal::comma), 1.234);
  EXPECT_EQ(number_in("1.5e3", Decimal::comma), std::nullopt);
  EXPECT_FAILS(require_number("items", "3,10", Decimal::doubtful), "a column of lists needs --bag");
  EXPECT_FAILS(require_number("price", "1,234", Decimal::unknown), "say --decimal comma or --decimal point");
}

TEST(Cells, IdsAndLabelsKeepTheirMeaning) {
  EXPECT_TRUE(is_written_as_an_id("007") && is_written_as_an_id("9007199254740993"));
  EXPECT_FALSE(is_written_as_an_id("0") || is_written_as_an_id("0.5") || is_written_as_an_id("700"));
  for (const char* cell : {"1.0", "Yes", "TRUE", "+1"}) EXPECT_EQ(canonical_label(cell), "1");
  EXPECT_EQ(canonical_label("-0.0"), "0");
  for (const auto& [cell, same] :
       std::map<std::string, std::string>{{"7.0", "7"}, {"TRUE", "true"}, {"v1.0", "v1.0"}, {"1.10", "1.10"}})
    EXPECT_EQ(canonical_category(cell), same);
  EXPECT_EQ(folded(" ÜBUNG"), "übung");
}

TEST(Vocabulary, PruningKeepsTheMostFrequentInTheirOrder) {
  Vocabulary seen;
  for (const std::uint64_t hash : {5, 64, 64, 7, 7, 7, 128, 128, 9}) seen.add(hash);
  seen.prune(10, 2);
  EXPECT_THAT(seen.hashes(), ElementsAre(64, 7, 128));
  seen.prune(2);
  EXPECT_THAT(seen.hashes(), ElementsAre(7, 128));
  EXPECT_EQ(seen.find(128), 1);
  EXPECT_EQ(seen.find(64), std::nullopt);
}

TEST(Columns, MissingUnknownAndBucketedValuesHaveTheirOwnRows) {
  Schema schema{{{.name = "n", .role = Column::Role::number, .edges = {10}}, {"tags", Column::Role::bag}}};
  schema.columns[1].vocabulary.add(hash_of("known"));
  Chunk chunk(2);
  chunk.places.resize(2);
  chunk.columns = {{"10", "N/A"}, {"new | known", ""}};
  Reader reader(schema, {});
  reader.read(chunk);
  const auto inputs = batch_of(schema, reader.encode(chunk, {}), 2).inputs;
  EXPECT_THAT(inputs.ids["n"].values.to_vector<int64_t>(),
              ElementsAre(Column::kFirstBucket + 1, Column::kUnknown, Column::kMissing));
  EXPECT_THAT(inputs.ids["tags"].values.to_vector<int64_t>(),
              ElementsAre(Column::kUnknown, schema.columns[1].first_value(), Column::kMissing));
  EXPECT_THAT(inputs.numbers.to_vector<float>(), ElementsAre(::testing::FloatEq(std::log(11.0F)), 0));
}

TEST(Splitter, QuotesAreCharactersUnlessTheyEncloseACell) {
  Splitter splitter;
  const auto cells = [&](std::string_view row) {
    const auto found = splitter.split(row, ',');
    return found ? std::vector(found->begin(), found->end()) : std::vector<std::string_view>();
  };
  EXPECT_THAT(cells(R"( "a,""b""" ,27" tv,"","x"y",)"), ElementsAre(R"(a,"b")", R"(27" tv)", "", R"(x"y)", ""));
  EXPECT_THAT(cells("\"a\nb\",c"), ElementsAre("a\nb", "c"));
  for (const char* row : {R"(a,"b)", R"("a"")", "\"a\nb\"c\"", "\"a\nb\",c\"d"})
    EXPECT_THAT(cells(row), ElementsAre()) << row;
}

TEST(Cells, AmountsAreNumbers) {
  for (const auto& [cell, value] : std::map<std::string, double>{{"$12", 12},
                                                                 {"-$1,200.5", -1200.5},
                                                                 {"($3)", -3},
                                                                 {"(1,234.50)", -1234.5},
                                                                 {"USD 12.5", 12.5},
                                                                 {"12 %", 12},
                                                                 {"1 200", 1200},
                                                                 {"1\u202f709,77 €", 1709.77},
                                                                 {"1'000'000", 1e6}})
    EXPECT_EQ(number_in(cell, Decimal::unknown), value) << cell;
  for (const char* cell : {"$", "1 20", "1234 567", "1 2345", "$$1", "--1", "(1)"})
    EXPECT_EQ(number_in(cell, Decimal::unknown), std::nullopt) << cell;
}

TEST(Cells, ListsInBracketsAreSplitAsTheyWereWritten) {
  for (const char* cell : {"['a, b', 'c']", R"(["a, b","c"])", "['a, b' 'c']", "('a, b', c,)"}) {
    std::vector<std::string_view> items;
    split_list(cell, kBrackets, items);
    EXPECT_THAT(items, ElementsAre("a, b", "c")) << cell;
  }
}

TEST(Cells, NumPysScalarsInAListAreTheirValues) {
  std::vector<std::string_view> items;
  split_list("[np.float64(-0.5), np.str_('a')]", kBrackets, items);
  EXPECT_THAT(items, ElementsAre("-0.5", "a"));
}

TEST(Times, AreReadInTheUsualFormsAndNotGuessed) {
  constexpr double kMidnight = 1706659200;
  for (const char* cell :
       {"2024-01-31", "2024/01/31", "31.01.2024", "31 Jan 2024", "January 31, 2024", "Wed, 31 Jan 2024 00:00:00 GMT",
        "2024-01-31 00:00:00,000", "1/31/24", "Wed Jan 31 00:00:00 2024", "20240131T000000", "20240131T000000Z"})
    EXPECT_EQ(require_time("t", cell, DateOrder::month_first).local, kMidnight) << cell;
  const Time time = require_time("t", "31/01/2024 1:30:15 PM +02:00", DateOrder::day_first);
  EXPECT_EQ(time.local - time.offset, kMidnight + 11.5 * 3600 + 15);
  const Time posted = require_time("t", "Wed Jan 31 03:00:01 +0100 2024", DateOrder::unknown);
  EXPECT_EQ(posted.local - posted.offset, kMidnight + 2 * 3600 + 1);
  EXPECT_FAILS(require_time("t", "01/02/2024", DateOrder::unknown), "the day or the month first");
  EXPECT_FAILS(require_time("t", "2024-02-30", DateOrder::unknown), "is not a time");
}

}  // namespace
}  // namespace ramie::testing
