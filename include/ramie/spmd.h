#pragma once

// One program on many devices, in one process or in several.

#include "ramie/collectives.h"
#include "ramie/distributed.h"
#include "ramie/shard_map.h"
#include "ramie/sharding.h"
