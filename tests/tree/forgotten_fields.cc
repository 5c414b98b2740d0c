// Must not compile: the struct has arrays, and no RAMIE_FIELDS.
#include <ramie/core.h>

struct Sized {
  int size;
  ramie::Array weight;
  bool operator==(const Sized& other) const { return size == other.size; }
};

int main() {
  return ramie::jit([](const Sized& layer) { return layer.weight; })(Sized{1, 0}).item<int>();
}
