// Takes the same steps as save_function, with the runtime alone.

#include <ramie/compiled.h>

#include <cstdio>

int main(int /*count*/, char** arguments) try {
  ramie::Compiled descend = ramie::load_exported(arguments[1]);
  std::vector<float> w(descend.input_types()[0].size());
  float loss = 0;
  for (int step = 0; step < 3; ++step) {
    descend({w}, {w, loss});
    std::printf("%.5f\n", loss);
  }
} catch (const ramie::Error& error) {
  std::puts(error.what());
  return 1;
}
