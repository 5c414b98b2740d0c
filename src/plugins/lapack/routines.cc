#include "runtime/cpu/lapack.h"
#include "runtime/cpu/one_thread.h"
#include "runtime/plug_ins.h"

void* ramie::detail::ramie_plug_in() {
  static lapack::PlugIn entry{.on_one_thread = [](FunctionRef<void()> work) {
    const cpu::OneThread one_thread;
    work();
  }};
  RAMIE_BLAS(openblas_set_num_threads)(1);
  return &entry;
}
