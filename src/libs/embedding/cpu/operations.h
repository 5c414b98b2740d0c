#pragma once

#include "libs/embedding/tables/call.h"

// The operations on embedding tables, which core/tables/operation.h describes.

namespace ramie::detail::cpu {

void table_lookup(const OnTables& how, const Tensors& tensors, const TableCall& call);
void table_dots(const OnTables& how, const Tensors& tensors, const TableCall& call);
void table_gradient(const OnTables& how, const Tensors& tensors, const TableCall& call);
void table_norm(const OnTables& how, const Tensors& tensors, const TableCall& call);
void table_dense(const OnTables& how, const Tensors& tensors, const TableCall& call);
void table_update(const OnTables& how, const Tensors& tensors, const TableCall& call);

}  // namespace ramie::detail::cpu
