#pragma once

// Arrays, operations and transforms, without the libraries that stand on them.

#include "ramie/array.h"
#include "ramie/autodiff.h"
#include "ramie/backward.h"
#include "ramie/buffer.h"
#include "ramie/checkpoint.h"
#include "ramie/config.h"
#include "ramie/control_flow.h"
#include "ramie/custom_derivatives.h"
#include "ramie/debug.h"
#include "ramie/device.h"
#include "ramie/jit.h"
#include "ramie/ops.h"
#include "ramie/placement.h"
#include "ramie/profile.h"
#include "ramie/queue.h"
#include "ramie/random.h"
#include "ramie/tree.h"
#include "ramie/version.h"
#include "ramie/vmap.h"
