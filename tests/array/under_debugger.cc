#include <ramie/core.h>

ramie::Array look_at(const ramie::Array& x) { return x; }

int main() { ramie::jit(look_at)(look_at(ramie::array({1.5, 2.0}))); }
