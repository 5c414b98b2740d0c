#include "libs/embedding/gpu/batches.h"

#include "libs/embedding/tables/checks.h"

namespace ramie::detail::gpu {
namespace {

std::span<const int64_t> as_integers(const Scratch& memory) {
  return {reinterpret_cast<const int64_t*>(memory->data()), memory->bytes() / sizeof(int64_t)};
}

std::vector<int64_t> checked_bounds(const OnTables& how, const Tensor* tensors, int64_t samples,
                                    const TableWork& work) {
  const Scratch offsets = work.downloaded(tensors[1].data, tensors[1].type->bytes());
  require_ascending(as_integers(offsets), tensors[0].type->size());
  std::vector<int64_t> bounds;
  for (int64_t key = 0; key <= how.key_count; ++key) bounds.push_back(as_integers(offsets)[key * samples]);
  const TablesData& tables = *how.tables;
  if (tables.skips || std::ranges::all_of(tables.tables, [](const TableData& table) { return table.config.hashed; }))
    return bounds;
  const Scratch ids = work.downloaded(tensors[0].data, bounds.back() * sizeof(int64_t));
  for (size_t feature = 0; const int64_t key : how.keys)
    has_rows_for(tables, feature++, as_integers(ids).first(bounds[key + 1]).subspan(bounds[key]));
  return bounds;
}

}  // namespace

Batches::Batches(const OnTables& how, const Tensor* tensors, const Tensor* cotangent, TableWork& work)
    : how_(how),
      capacity_(tensors[0].type->size()),
      samples_((tensors[1].type->size() - 1) / how.key_count),
      cotangent_size_(cotangent ? cotangent->type->size() : 0),
      bounds_(checked_bounds(how, tensors, samples_, work)) {
  const int64_t devices = how.tables->devices();
  if (devices > 1) {
    const std::vector<int64_t> own = std::exchange(bounds_, std::vector<int64_t>(devices * bounds_.size()));
    work.call.carry({.kind = Request::Kind::gather,
                     .source = std::as_bytes(std::span(own)).data(),
                     .target = reinterpret_cast<std::byte*>(bounds_.data()),
                     .block_bytes = own.size() * sizeof(int64_t),
                     .device = &work.call.on_host().place});
  }
  ids_ = work.gathered(tensors[0], devices);
  offsets_ = work.gathered(tensors[1], devices);
  if (tensors[2].type->rank() > 0) weights_ = work.gathered(tensors[2], devices);
  if (cotangent) cotangents_ = work.gathered(*cotangent, devices);
}

Batches::Part Batches::part(int64_t sender, size_t feature) const {
  const int64_t key = how_.keys[feature];
  const int64_t* bounds = &bounds_[sender * (how_.key_count + 1) + key];
  const TablesData& tables = *how_.tables;
  Part part{bounds[0],
            bounds[1] - bounds[0],
            {{"long ids", as_integers(ids_).data() + sender * capacity_},
             {"long offsets", as_integers(offsets_).data() + sender * (how_.key_count * samples_ + 1) + key * samples_},
             {"first", bounds[0]},
             {"samples", samples_},
             {"width", tables.width},
             {"own_column", tables.features[feature].column},
             {"table_rows", tables.tables[tables.features[feature].table].config.rows}}};
  if (weights_) part.arguments.emplace_back("float weights", weights_->data() + sender * capacity_ * sizeof(float));
  return part;
}

std::string Batches::row_in(const TableData& table) {
  return table.config.hashed ? "((split_mix(0, ids[i]) >> 32) * table_rows >> 32)" : "(ulong)ids[i]";
}

std::string Batches::by_ids() const {
  if (!how_.tables->pooled) return "const long i = first + item, bag = i;\n";
  return R"(const long i = first + item;
long bag = 0;
for (long beyond = samples; beyond - bag > 1;) {
  const long middle = (bag + beyond) / 2;
  if (offsets[middle] <= i) bag = middle; else beyond = middle;
}
)";
}

}  // namespace ramie::detail::gpu
