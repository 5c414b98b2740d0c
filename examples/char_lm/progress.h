#pragma once

#include <chrono>

namespace char_lm {

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(); }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// Times the steps of one run, and prints how it goes.
class Progress {
 public:
  /// By this many steps the pace is known.
  static constexpr int kSettled = 30;

  Progress(int tokens_per_step, bool every_step) : tokens_per_step_(tokens_per_step), every_step_(every_step) {}

  void step(int done, int total, float loss);
  int steps() const { return steps_; }
  /// The seconds of a step, but for the first.
  double pace() const { return pace_; }
  /// Prints the share of a step that its matrix products explain.
  void finish(double flops_per_token) const;

 private:
  int tokens_per_step_;
  bool every_step_;
  Stopwatch watch_;
  int steps_ = 0;
  double pace_ = 0;
  double next_report_ = 0;
};

}  // namespace char_lm
