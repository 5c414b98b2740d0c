#pragma once

namespace ramie::detail {

/// Sets the threads of each process to its share of its host's cores, and warns if some of those are left idle. All
/// processes call it.
void share_out_cores();

}  // namespace ramie::detail
