#include "progress.h"

#include <fmt/format.h>
#include <ramie/core.h>

#include <cmath>

namespace char_lm {
namespace {

/// The best rate of a large matrix product, which eager `matmul` hands to oneDNN.
double product_flops_per_second() {
  constexpr int kSize = 1024;
  const ramie::Array a = ramie::ones({kSize, kSize});
  double fastest = INFINITY;
  for (int trial = 0; trial < 10; ++trial) {
    const Stopwatch watch;
    ramie::block_until_ready(matmul(a, a));
    fastest = std::min(fastest, watch.seconds());
  }
  return 2 * std::pow(kSize, 3) / fastest;
}

}  // namespace

void Progress::step(int done, int total, float loss) {
  if (++steps_ == 1) {
    fmt::print("compiled and ran the first step in {:.2f} s, loss {:.4f}\n", watch_.seconds(), loss);
    watch_ = {};
    return;
  }
  pace_ = watch_.seconds() / (steps_ - 1);
  if (!every_step_ && done < total && (steps_ <= kSettled || watch_.seconds() < next_report_)) return;
  fmt::print("step {:5}/{}  loss {:.4f}  {:.0f} tokens/s  {:.0f} s left\n", done, total, loss, tokens_per_step_ / pace_,
             (total - done) * pace_);
  std::fflush(stdout);
  next_report_ = watch_.seconds() + 3;
}

void Progress::finish(double flops_per_token) const {
  if (steps_ < 2) return;
  const double rate = product_flops_per_second();
  fmt::print("a step takes {:.1f} ms; its matrix products at oneDNN's {:.0f} GFLOP/s explain {:.0f}% of that\n",
             pace_ * 1e3, rate / 1e9, 100 * flops_per_token * tokens_per_step_ / rate / pace_);
}

}  // namespace char_lm
