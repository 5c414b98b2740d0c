// A global that is made before the library's own state, and so is destroyed after it.
#include <ramie/core.h>

#include <cstdlib>

namespace {

int total(double factor) {
  return ramie::jit([=](const ramie::Array& x) { return sum(matmul(x, x) * factor); })(ramie::ones({100, 100}))
      .item<int>();
}

const struct Late {
  ~Late() {
    if (total(2) != 2'000'000) std::abort();
  }
} kLate;

}  // namespace

int main() { return total(1) == 1'000'000 ? 0 : 1; }
