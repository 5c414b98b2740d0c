#include "ramie/embedding/models.h"

#include "core/ops/promotion.h"
#include "libs/embedding/config.h"

namespace ramie {
namespace detail {

Array dot_interaction(const Operand& x, const Array& pooled) {
  const Scope scope("DLRM", x.where);
  if (x.ndim() != 2 || x.shape(0) != pooled.shape(0))
    fail("the numbers give {}, but the ids are of {} samples", type_name(x), pooled.shape(0));
  const int64_t count = 1 + pooled.shape(1) / x.shape(1);
  const Array fields = reshape(concatenate({x, pooled}, 1), {x.shape(0), count, x.shape(1)});
  const Array products = matmul(fields, swapaxes(fields, 1, 2));
  std::vector<std::int32_t> below_diagonal;
  for (int64_t i = 0; i < count * count; ++i) {
    if (i % count < i / count) below_diagonal.push_back(static_cast<std::int32_t>(i));
  }
  const Array pairs = bind({Primitive::gather, attr::Gather{1}},
                           {reshape(products, {x.shape(0), count * count}), array(std::move(below_diagonal))});
  return concatenate({x, pairs}, 1);
}

int64_t dot_interaction_width(const TableCollection& tables, int64_t width, SourceLocation where) {
  const Scope scope("DLRM", where);
  for (const TableData& table : tables_of(tables.handle).tables) {
    if (table.config.width != width)
      fail(R"(the tables need one width, but "{}" has {} and the first {}; DCN takes any)", table.config.name,
           table.config.width, width);
  }
  const int64_t features = pooled_width(tables) / width;
  return width + features * (features + 1) / 2;
}

int64_t pooled_width(const TableCollection& tables) { return tables_of(tables.handle).width; }

}  // namespace detail

namespace embedding {

using detail::joined;

DLRM::DLRM(EmbeddingBagCollection bags, int64_t numbers, nn::Rng& rng, const DLRMOptions& options, SourceLocation where)
    : tables(std::move(bags)) {
  const int64_t width = tables.tables()[0].width;
  dense.bottom = nn::MLP(joined({Shape{numbers}, options.bottom, Shape{width}}), rng, {.activate_final = true}, where);
  dense.top = nn::MLP(joined({Shape{detail::dot_interaction_width(tables, width, where)}, options.top, Shape{1}}), rng,
                      {}, where);
}

Array DLRM::Dense::operator()(const Operand& numbers, const Array& pooled) const {
  return top({detail::dot_interaction({bottom(numbers), numbers.where}, pooled), numbers.where});
}

Array DLRM::operator()(const Operand& numbers, const KeyedJagged& ids) const {
  return squeeze(dense(numbers, tables(ids, numbers.where)), 1);
}

DCN::DCN(EmbeddingBagCollection bags, int64_t numbers, nn::Rng& rng, const DCNOptions& options, SourceLocation where)
    : tables(std::move(bags)) {
  dense.bottom = nn::MLP(joined({Shape{numbers}, options.bottom}), rng, {.activate_final = true}, where);
  const int64_t width = options.bottom.back() + detail::pooled_width(tables);
  while (std::ssize(dense.cross) < options.cross_layers) dense.cross.emplace_back(width, options.rank, rng, where);
  dense.top = nn::MLP(joined({Shape{width}, options.top, Shape{1}}), rng, {}, where);
}

Array DCN::Dense::operator()(const Operand& numbers, const Array& pooled) const {
  const Operand first(concatenate({bottom(numbers), pooled}, 1, numbers.where), numbers.where);
  Array x = first;
  for (const CrossLayer& layer : cross) x = layer(first, x);
  return top({x, numbers.where});
}

Array DCN::operator()(const Operand& numbers, const KeyedJagged& ids) const {
  return squeeze(dense(numbers, tables(ids, numbers.where)), 1);
}

}  // namespace embedding
}  // namespace ramie
