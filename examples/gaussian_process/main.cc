// Fits a Gaussian process's length, amplitude and noise to points by their likelihood, and predicts between them.
#include <fmt/format.h>
#include <ramie/ramie.h>

namespace {

using ramie::Array;
namespace linalg = ramie::linalg;
namespace optim = ramie::optim;

/// As logarithms, so that they stay positive.
struct Process {
  Array length, amplitude, noise;
  RAMIE_FIELDS(length, amplitude, noise);

  Array covariance(const Array& a, const Array& b) const {
    return exp(2 * amplitude - square((expand_dims(a, 1) - b) / exp(length)) / 2);
  }
  Array of_observations(const Array& x) const { return covariance(x, x) + exp(2 * noise) * ramie::eye(x.size()); }
};

Array truth(const Array& x) { return sin(2 * x) + x / 4; }

}  // namespace

int main() {
  ramie::config::update("enable_x64", true);
  const auto [for_x, for_noise] = ramie::random::split<2>(ramie::random::key(0));
  const Array x = ramie::random::uniform(for_x, {400}, {-4, 4});
  const Array y = truth(x) + 0.2 * ramie::random::normal(for_noise, x.shape());

  const optim::GradientTransformation adam = optim::adam(0.1);
  const auto step = ramie::jit([&](const Process& now, const optim::State& state) {
    const auto surprise = [&](const Process& own) {
      return -ramie::stats::multivariate_normal_logpdf(y, 0, own.of_observations(x));
    };
    const auto [updates, next] = adam.update(ramie::grad(surprise)(now), state);
    return std::pair{optim::apply_updates(now, updates), next};
  });
  Process process{ramie::zeros({}), ramie::zeros({}), ramie::zeros({})};
  optim::State state = adam.init(process);
  for (int i = 0; i < 150; ++i) std::tie(process, state) = step(process, state);
  fmt::print("length {:.2f}, amplitude {:.2f}, noise {:.2f}\n", exp(process.length).item<double>(),
             exp(process.amplitude).item<double>(), exp(process.noise).item<double>());

  const Array at = ramie::linspace(-3, 3, 7);
  const Array across = process.covariance(x, at);
  const Array weights = linalg::cho_solve(linalg::cholesky(process.of_observations(x)), across);
  const Array predicted = matmul(y, weights);
  const Array doubt = sqrt(exp(2 * process.amplitude) - sum(across * weights, {0}));
  for (int i = 0; i < at.size(); ++i) {
    fmt::print("at {:2}: {:6.3f} +- {:.3f}, in truth {:6.3f}\n", at[i].item<double>(), predicted[i].item<double>(),
               doubt[i].item<double>(), truth(at[i]).item<double>());
  }
  fmt::print("the largest error is {:.3f}\n", max(abs(predicted - truth(at))).item<double>());
}
