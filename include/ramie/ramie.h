#pragma once

#include "ramie/core.h"
#include "ramie/custom_op.h"
#include "ramie/embedding.h"
#include "ramie/io.h"
#include "ramie/linalg.h"
#include "ramie/nn.h"
#include "ramie/optim.h"
#include "ramie/ravel.h"
#include "ramie/spmd.h"
#include "ramie/stats.h"
#include "ramie/tabular.h"
