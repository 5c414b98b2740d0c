#include <ramie/linalg.h>

#include "support/compare.h"

namespace ramie::testing {
namespace {

std::string at_line(int line) { return "nans_test.cc:" + std::to_string(line) + ": "; }

TEST(DebugNans, NamesTheOpAndLineOfTheFirstThatReachesAResult) {
  const Setting watching("debug_nans", true);
  const auto step = [](const Array& x, std::nullopt_t /*none*/) {
    const Array guarded = where(x > 9, log(x - 9), x);
    return std::pair{sqrt(guarded - 1) * 1, std::nullopt};
  };
  const std::string expected = at_line(__LINE__ - 2) + "sqrt: sqrt made a NaN from f32[] -1";
  const auto run = [&](const Array& x) { return cos(scan(step, x, std::nullopt, {.length = 3}).first); };
  EXPECT_THAT(message_of<NanError>([&] { run(2.0F); }), HasSubstr(expected));
  EXPECT_THAT(message_of<NanError>([&] { jit(jit(run), {.donate_argnums = {0}})(full({}, 2.0F)); }),
              HasSubstr(expected));
  EXPECT_NO_THROW(jit(run)(8.0F));
}

TEST(DebugNans, SeesEagerOpsGradientsAndFactorisations) {
  const Array given = array({NAN, 1.0F});
  const Setting watching("debug_nans", true);
  EXPECT_FAILS(log(-ones({2})), at_line(__LINE__) + "log: log made a NaN from f32[2] [-1, -1]");
  EXPECT_FAILS(jit(grad([](const Array& x) { return sum(sqrt(x * x)); }))(zeros({2})), at_line(__LINE__));
  const auto factor = jit([](const Array& a) { return linalg::cholesky(a); });
  EXPECT_FAILS(factor(-eye(2)), at_line(__LINE__ - 1) + "factorize: factorize{kind=cholesky}");
  EXPECT_NO_THROW(jit([](const Array& x) { return x + 1; })(given * 2));
}

TEST(DebugNans, APrintStillHappensOnce) {
  const Setting watching("debug_nans", true);
  ::testing::internal::CaptureStdout();
  EXPECT_THROW(jit([](const Array& x) { return debug::print("once"), x / x; })(zeros({})), NanError);
  EXPECT_EQ(::testing::internal::GetCapturedStdout(), "once\n");
}

}  // namespace
}  // namespace ramie::testing
