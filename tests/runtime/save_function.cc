// Saves a step of gradient descent on a small recurrent model to the first argument, and prints its first losses.

#include <ramie/ramie.h>

#include <cstdio>

int main(int /*count*/, char** arguments) {
  using namespace ramie;
  const Array inputs = random::normal(random::key(1), {20, 600});
  const auto loss_of = [&](const Array& w) {
    const auto step = [&](const Array& h, const Array& x) { return std::pair{tanh(h * w + atan(x)), sum(h)}; };
    const Array last = scan(step, zeros({600}), inputs).first;
    return mean(square(sort(last) - linspace(-0.5f, 0.5f, 600)));
  };
  auto descend = jit([&](const Array& w) {
    const auto [loss, slope] = value_and_grad(loss_of)(w);
    return std::pair{w - 100 * slope, loss};
  });
  descend.compile(placeholder({600}, float32)).save(arguments[1]);

  Array w = zeros({600}), loss;
  for (int step = 0; step < 3; ++step) {
    std::tie(w, loss) = descend(w);
    std::printf("%.5f\n", loss.item<float>());
  }
}
