#pragma once

/// 10000 times the major version, plus 100 times the minor one, plus the patch.
#define RAMIE_VERSION 100
