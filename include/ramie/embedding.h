#pragma once

// Embedding tables with fused optimisers, sharded over a mesh. The plan never changes the result.

#include "ramie/embedding/checkpoints.h"
#include "ramie/embedding/collections.h"
#include "ramie/embedding/jagged.h"
#include "ramie/embedding/models.h"
#include "ramie/embedding/planner.h"
#include "ramie/embedding/table.h"
