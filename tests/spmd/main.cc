#include "spmd/meshes.h"

int main(int argc, char** argv) {
  ramie::distributed::initialize();
  ramie::config::update("cpu_devices", 4 / ramie::process_count());
  ::testing::InitGoogleMock(&argc, argv);
  return RUN_ALL_TESTS();
}
