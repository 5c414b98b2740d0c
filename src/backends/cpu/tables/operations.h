#pragma once

#include "runtime/tables/call.h"

// The operations on embedding tables, which ir/operation.h describes.

namespace ramie::detail::cpu {

void table_lookup(const attr::OnTables& how, const Tensors& tensors, const TableCall& call);
void table_dots(const attr::OnTables& how, const Tensors& tensors, const TableCall& call);
void table_gradient(const attr::OnTables& how, const Tensors& tensors, const TableCall& call);
void table_norm(const attr::OnTables& how, const Tensors& tensors, const TableCall& call);
void table_dense(const attr::OnTables& how, const Tensors& tensors, const TableCall& call);
void table_update(const attr::OnTables& how, const Tensors& tensors, const TableCall& call);

}  // namespace ramie::detail::cpu
