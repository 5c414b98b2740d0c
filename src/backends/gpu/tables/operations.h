#pragma once

#include "backends/gpu/tables/work.h"

// The operations on embedding tables, which ir/operation.h describes. Every device gathers the batches of all, and does
// for each of them what concerns its own blocks.

namespace ramie::detail::gpu {

void table_lookup(const attr::OnTables& how, const Tensors& tensors, TableWork& work);
void table_dots(const attr::OnTables& how, const Tensors& tensors, TableWork& work);
void table_gradient(const attr::OnTables& how, const Tensors& tensors, TableWork& work);
void table_norm(const attr::OnTables& how, const Tensors& tensors, TableWork& work);
void table_dense(const attr::OnTables& how, const Tensors& tensors, TableWork& work);
void table_update(const attr::OnTables& how, const Tensors& tensors, TableWork& work);

}  // namespace ramie::detail::gpu
