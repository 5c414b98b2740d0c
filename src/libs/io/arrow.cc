#include "ramie/detail/arrow.h"

#include "runtime/plug_ins.h"

namespace ramie::detail {

OpenArrowFile arrow_plug_in() {
  static const OpenArrowFile open = plug_in<OpenArrowFile>("arrow");
  return open;
}

}  // namespace ramie::detail
