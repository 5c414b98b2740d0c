#pragma once

#include "plugins/gpu/chain.h"
#include "plugins/gpu/render/memory.h"

namespace ramie::detail::gpu {

/// One kernel for all the chains, which takes the buffers in that order.
std::shared_ptr<const Grid> grid_of(const std::vector<Chain>& chains, const Vars& buffers, const Values& values,
                                    const Gpu& gpu);
std::shared_ptr<const Grid> grid_of(const Gemm& gemm);

// The text of its parts. Each sees its chain's `group`, and that group's `first_row` and `last_row`.

/// The leaf starts at that thread, so that its neighbours in a level can have other warps.
std::string leaf_text(const Statement& leaf, const Chain& chain, const Memory& memory, const Gpu& gpu,
                      int64_t first_thread);
std::string tile_text(const Chain& chain, Memory memory);

}  // namespace ramie::detail::gpu
