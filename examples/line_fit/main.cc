// Fits a line to points by gradient descent.
#include <ramie/ramie.h>

#include <iostream>

struct Line {
  ramie::Array slope, offset;
  RAMIE_FIELDS(slope, offset);
};

int main() {
  auto step = ramie::jit([](const Line& line, const ramie::Array& x, const ramie::Array& y) {
    auto error = [&](const Line& l) { return ramie::mean(ramie::square(l.slope * x + l.offset - y)); };
    auto [loss, grads] = ramie::value_and_grad(error)(line);
    return std::pair{ramie::tree::map([](auto p, auto g) { return p - 0.1f * g; }, line, grads), loss};
  });

  ramie::Array x = ramie::linspace(0.f, 1.f, 100), loss;
  Line line{ramie::zeros({}), ramie::zeros({})};
  for (int i = 0; i < 1000; ++i) std::tie(line, loss) = step(std::move(line), x, 3.f * x + 1.f);
  std::cout << "slope " << line.slope.item<float>() << ", offset " << line.offset.item<float>() << "\n";
}
