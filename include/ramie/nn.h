#pragma once

#include "ramie/nn/attention.h"
#include "ramie/nn/containers.h"
#include "ramie/nn/conv.h"
#include "ramie/nn/dropout.h"
#include "ramie/nn/lift.h"
#include "ramie/nn/linear.h"
#include "ramie/nn/losses.h"
#include "ramie/nn/module.h"
#include "ramie/nn/normalization.h"
#include "ramie/nn/recurrent.h"
#include "ramie/nn/transforms.h"
#include "ramie/ops/activations.h"
