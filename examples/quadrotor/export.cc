// Exports the controller and the simulator for fly.c.
#include <ramie/export.h>

#include "control.h"

int main() {
  using namespace quadrotor;
  const Array state = placeholder({kStates}, float64);
  Library({.name = "autopilot", .target = "native"})
      .add("improve", improve, state, placeholder({3}, float64), placeholder({kHorizon, kControls}, float64))
      .add("advance_state", advance, state, placeholder({kControls}, float64))
      .save();
}
