// The op table and random programs, exported for each target and called from C.
#include <fmt/ranges.h>
#include <ramie/detail/interop.h>
#include <ramie/export.h>

#include <fstream>

#include "support/op_cases.h"
#include "support/random_program.h"
#include "support/row_program.h"
#include "support/scratch.h"

namespace ramie::testing {
namespace {

using Function = std::function<Inputs(const Inputs&)>;

// For each function it reads the sizes and the inputs, and writes the outputs. Each block is exactly as large as
// needed.
constexpr const char* kCaller = R"(
#include <stdio.h>
#include <stdlib.h>
static size_t number(void) { size_t n; if (!fread(&n, sizeof n, 1, stdin)) abort(); return n; }
#define CALL(f, WORKSPACE) do { \
  void *in[64], *out[64]; size_t sizes[64], ins = number(), outs = number(), i; \
  for (i = 0; i < ins; ++i) { size_t n = number(); if (fread(in[i] = malloc(n), 1, n, stdin) != n) abort(); } \
  for (i = 0; i < outs; ++i) out[i] = malloc(sizes[i] = number()); \
  if (f((void*)in, (void*)out, malloc(WORKSPACE)) != 0) abort(); \
  for (i = 0; i < outs; ++i) fwrite(out[i], 1, sizes[i], stdout); \
} while (0)
)";

class Exported : public ::testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (is_foreign() && std::system("(command -v qemu-aarch64 && command -v aarch64-linux-gnu-gcc) > /dev/null") != 0)
      GTEST_SKIP() << "it needs qemu-user and a cross compiler";
  }

  static bool is_foreign() { return GetParam() == "aarch64"; }
  static size_t bytes_of(const Array& x) { return x.size() * itemsize(x.dtype()); }

  void add(const std::string& label, const Function& f, const Inputs& x, double tolerance) {
    library_.add(fmt::format("case{}", cases_.size()), f, x);
    const Case& added = cases_.emplace_back(Case{label, jit(f)(x), tolerance});
    const auto put = [&](size_t number) { given_.append(reinterpret_cast<const char*>(&number), sizeof number); };
    put(x.size()), put(added.expected.size());
    for (const Array& each : x) {
      put(bytes_of(each));
      given_.append(static_cast<const char*>(detail::export_elements(each, {})), bytes_of(each));
    }
    for (const Array& each : added.expected) put(bytes_of(each));
  }

  void expect_all_agree() const {
    std::string calls;
    for (size_t i = 0; i < cases_.size(); ++i) calls += fmt::format("  CALL(case{0}, CASE{0}_WORKSPACE_BYTES);\n", i);
    std::ofstream(scratch_ / "main.c") << "#include " << library_.save() << kCaller << "int main(void) {\n"
                                       << calls << "}\n";
    std::ofstream(scratch_ / "given") << given_;
    const std::string command =
        fmt::format("cd {} && {} main.c libcases.a -lm && {} ./a.out < given > got", (scratch_ / "").string(),
                    is_foreign() ? "aarch64-linux-gnu-gcc -static" : "cc", is_foreign() ? "qemu-aarch64" : "");
    ASSERT_EQ(std::system(command.c_str()), 0);
    std::ifstream got(scratch_ / "got");
    for (const auto& [label, expected, tolerance] : cases_) {
      for (const Array& each : expected) {
        std::string bytes(bytes_of(each), 0);
        got.read(bytes.data(), std::ssize(bytes));
        const Array actual =
            detail::copy_from_host({each.dtype(), bytes.data(), static_cast<size_t>(each.size())}, &each.shape(), {});
        EXPECT_TRUE(close(actual, each, tolerance)) << label;
      }
    }
  }

 private:
  struct Case {
    std::string label;
    Inputs expected;
    double tolerance;
  };

  Scratch scratch_;
  Library library_{{.name = "cases", .directory = scratch_ / "", .target = GetParam()}};
  std::vector<Case> cases_;
  std::string given_;
};

TEST_P(Exported, TheOpTableAgreesWithJit) {
  std::vector<std::string> refused;
  for (size_t i = 0; const OpCase& op : op_cases()) {
    // Each op meets its usual dtype, and in turn one of the others.
    for (const DType dtype : {op.accepts(float32) ? float32 : int32, kAllDTypes[i++ % kAllDTypes.size()]}) {
      if (!op.accepts(dtype)) continue;
      const Inputs x = op.inputs({2, 3, 5}, dtype);
      const auto attempt = [&] {
        add(op.name, [&](const Inputs& in) { return Inputs{op(in)}; }, x, op.tolerance_for(op(x).dtype()));
      };
      const std::string message = message_of(attempt);
      if (message == "nothing was thrown") continue;
      EXPECT_THAT(message, HasSubstr("cannot be exported"));
      refused.emplace_back(op.name);
    }
  }
  EXPECT_THAT(refused, ::testing::Each(std::string("custom_op")));
  expect_all_agree();
}

TEST_P(Exported, RandomProgramsAndTheirGradientsAgreeWithJit) {
  const char* given = std::getenv("RAMIE_TEST_PROGRAMS");
  for (unsigned seed = 0; seed < (given ? std::stoul(given) : 16); ++seed) {
    const bool has_rows = seed % 16 == 15;
    const Function plain = has_rows ? Function(RowProgram{seed}) : RandomProgram{seed};
    const Function slope = grad([=](const Inputs& x) { return sum(sin(plain(x)[0])); });
    add(std::to_string(seed), seed % 3 == 0 ? slope : plain,
        has_rows ? RowProgram{seed}.inputs(float64) : RandomProgram{seed}.inputs(float64), 1e-9);
  }
  expect_all_agree();
}

INSTANTIATE_TEST_SUITE_P(For, Exported, ::testing::Values("x86-64-v2", "x86-64-v3", "aarch64"));

}  // namespace
}  // namespace ramie::testing
