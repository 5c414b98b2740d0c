// Must not compile: the struct has a field that RAMIE_FIELDS leaves out.
#include <ramie/array.h>
#include <ramie/tree.h>

struct Layer {
  ramie::Array weight, bias;
  RAMIE_FIELDS(weight);
};

int main() { return static_cast<int>(ramie::tree::leaves(Layer{}).size()); }
