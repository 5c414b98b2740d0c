/* The same controller with no library but C's. */
#include <stdio.h>

#include "autopilot.h"

int main(void) {
  static char workspace[IMPROVE_WORKSPACE_BYTES + ADVANCE_STATE_WORKSPACE_BYTES];
  static double state[IMPROVE_INPUT_SIZE_arg0] = {[9] = 1}, plan[IMPROVE_INPUT_SIZE_arg2];
  const double target[3] = {2, -1, 1};
  for (int i = 0; i < 150; ++i) {
    int code = improve(&(improve_inputs){state, target, plan}, &(improve_outputs){plan}, workspace);
    if (code == 0) code = advance_state(&(advance_state_inputs){state, plan}, &(advance_state_outputs){state}, workspace);
    if (code != 0) return puts(autopilot_error(code)), 1;
  }
  printf("it hovers at %.2f %.2f %.2f\n", state[0], state[1], state[2]);
}
