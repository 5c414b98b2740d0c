#pragma once

#include "ramie/ops/activations.h"
#include "ramie/ops/convolution.h"
#include "ramie/ops/creation.h"
#include "ramie/ops/elementwise.h"
#include "ramie/ops/indexing.h"
#include "ramie/ops/layout.h"
#include "ramie/ops/numerics.h"
#include "ramie/ops/products.h"
#include "ramie/ops/reductions.h"
#include "ramie/ops/sorting.h"
