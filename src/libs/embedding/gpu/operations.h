#pragma once

#include "libs/embedding/gpu/work.h"

// The operations on embedding tables, which core/tables/operation.h describes. Every device gathers the batches of all,
// and does for each of them what concerns its own blocks.

namespace ramie::detail::gpu {

void table_lookup(const OnTables& how, const Tensors& tensors, TableWork& work);
void table_dots(const OnTables& how, const Tensors& tensors, TableWork& work);
void table_gradient(const OnTables& how, const Tensors& tensors, TableWork& work);
void table_norm(const OnTables& how, const Tensors& tensors, TableWork& work);
void table_dense(const OnTables& how, const Tensors& tensors, TableWork& work);
void table_update(const OnTables& how, const Tensors& tensors, TableWork& work);

}  // namespace ramie::detail::gpu
