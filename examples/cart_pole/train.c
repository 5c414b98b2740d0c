/* Trains the controller with no Ramie, compiler or heap. */
#include <stdio.h>

#include "controller.h"

int main(void) {
  static char workspace[CONTROLLER_START_WORKSPACE_BYTES + CONTROLLER_STEP_WORKSPACE_BYTES];
  float state[CONTROLLER_START_OUTPUT_SIZE_out0], cost = 0;
  int code = controller_start(NULL, &(controller_start_outputs){state}, workspace);
  for (int32_t i = 1; i <= 600 && code == 0; ++i) {
    const controller_step_inputs inputs = {state, &i};
    code = controller_step(&inputs, &(controller_step_outputs){.state = state, .cost = &cost}, workspace);
    if (i == 1 || i % 100 == 0) printf("step %d  cost %.4f\n", (int)i, cost);
  }
  if (code != 0) puts(controller_error(code));
  return code;
}
