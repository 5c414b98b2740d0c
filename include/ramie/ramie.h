#pragma once

#include "ramie/core.h"
#include "ramie/embedding.h"
#include "ramie/io.h"
#include "ramie/nn.h"
#include "ramie/optim.h"
#include "ramie/spmd.h"
#include "ramie/tabular.h"
