// Finds how a flow began from how it ended, by the gradient through 200 steps of a spectral Navier-Stokes solver.
#include <ramie/ramie.h>

#include <complex>
#include <numbers>

#include "../plot.h"

namespace {

using ramie::Array;
namespace fft = ramie::fft;
namespace optim = ramie::optim;

constexpr int kSide = 48, kSteps = 200;
constexpr double kStep = 0.02, kViscosity = 2e-3, kTurn = 2 * std::numbers::pi;

Array to_waves(const Array& field) { return fft::rfft(field, {.axes = {0, 1}}); }
Array to_field(const Array& waves) { return fft::irfft(waves, {.axes = {0, 1}}); }

/// The vorticity of a fluid on a torus, some time after this one.
Array flowed(const Array& vorticity) {
  const Array kx = fft::rfftfreq(kSide, 1.0 / kSide), ky = expand_dims(fft::fftfreq(kSide, 1.0 / kSide), 1);
  const Array k2 = square(kx) + square(ky), i = std::complex(0.0, 1.0);
  const Array is_resolved = maximum(abs(kx), abs(ky)) < kSide / 3;  // Products of these do not alias.
  const auto slope = [&](const Array& w) {
    const Array stream = w / maximum(k2, 1);
    const Array advection =
        to_field(i * ky * stream) * to_field(i * kx * w) - to_field(i * kx * stream) * to_field(i * ky * w);
    return -to_waves(advection) * is_resolved - kViscosity * k2 * w;
  };
  const auto midpoint_step = [&](const Array& /*step*/, const Array& w) {
    return w + kStep * slope(w + kStep / 2 * slope(w));
  };
  return to_field(ramie::fori_loop(0, kSteps, midpoint_step, to_waves(vorticity) * is_resolved));
}

Array vortex(double x, double y) {
  const Array places = ramie::linspace(0, kTurn, kSide, {.endpoint = false});
  return 3 * exp(4 * (cos(places - x) + cos(expand_dims(places, 1) - y) - 2));
}

}  // namespace

int main(int argc, char** argv) {
  const Array truth = vortex(2.2, 2.6) + vortex(3.9, 2.6) - vortex(3.2, 4.4), seen = flowed(truth);

  const optim::GradientTransformation adam = optim::adam(0.1);
  const auto step = ramie::jit([&](const Array& start, const optim::State& state) {
    const auto misfit = [&](const Array& own) { return mean(square(flowed(own) - seen)); };
    const auto [updates, next] = adam.update(ramie::grad(misfit)(start), state);
    return std::pair{start + updates, next};
  });
  Array start = zeros_like(truth);
  optim::State state = adam.init(start);
  for (int i = 0; i < 300; ++i) std::tie(start, state) = step(start, state);
  fmt::print("the start is found to {:.1f}%\n", 100 * (vector_norm(start - truth) / vector_norm(truth)).item<double>());

  Plot plot(argc > 1 ? argv[1] : "vortices.svg", 3);
  for (const auto& [title, field] :
       {std::pair{"The end, which is seen", seen}, {"The start that is found", start}, {"The true start", truth}}) {
    plot.panel(title);
    plot.field(field / 3);
  }
}
