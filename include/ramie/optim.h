#pragma once

#include "ramie/optim/optimizers.h"
#include "ramie/optim/schedules.h"
#include "ramie/optim/transformation.h"
