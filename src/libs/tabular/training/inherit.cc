#include "libs/tabular/training/inherit.h"

#include "libs/tabular/folder.h"
#include "ramie/ops.h"

namespace ramie::detail::tabular {
namespace {

/// For each input of a layer, its position in the earlier model, or -1.
using Origins = std::vector<int64_t>;

void append_run(Origins& origins, int64_t first, int64_t count) {
  for (int64_t i = 0; i < count; ++i) origins.push_back(first < 0 ? -1 : first + i);
}

/// Along an axis: the old weights, and for the new inputs those of `otherwise`.
Array rearranged(const Array& old, const Origins& origins, int64_t axis, const Array& otherwise) {
  const Array from = array(origins);
  return where(axis + 1 < old.ndim() ? expand_dims(from >= 0, 1) : from >= 0,
               take(old, maximum(from, 0), {.axis = axis}), otherwise);
}

Origins origins_of_numbers(const Schema& earlier, const Schema& schema) {
  std::vector<int64_t> starts = {0};
  for (const Column& column : earlier.columns) starts.push_back(starts.back() + column.numbers());
  Origins origins;
  for (const Column& column : schema.columns) {
    const size_t old = earlier.position_of(column.name);
    append_run(origins, old < earlier.columns.size() ? starts[old] : -1, column.numbers());
  }
  origins.resize(count_numbers(schema.columns), -1);
  append_run(origins, count_numbers(earlier.columns), schema.history > 0 ? kNumbersOfHistory : 0);
  return origins;
}

Origins origins_of_fields(const Schema& earlier, const Schema& schema) {
  Origins origins;
  for (const Column& column : schema.columns) {
    const size_t old = earlier.position_of(column.name);
    origins.push_back(old < earlier.columns.size() ? static_cast<int64_t>(old) : -1);
  }
  append_run(origins, std::ssize(earlier.columns), has_record(schema) + (schema.history > 0 ? kFieldsOfHistory : 0));
  return origins;
}

}  // namespace

// A new table is zeros. So the weights that meet its rows stay random, or neither would ever have a gradient.
Network inherited(const std::filesystem::path& folder, const Schema& earlier, const Schema& schema, Network fresh) {
  const auto [slopes, dlrm, dcn, attention] = fresh.dense();
  fresh.set_dense(Network(earlier, {}).dense());
  Network network = load_weights(folder, fresh).first;
  const Origins numbers = origins_of_numbers(earlier, schema), fields = origins_of_fields(earlier, schema);
  const auto carry = [](nn::Param& own, const Origins& origins, int64_t axis, const Array& otherwise) {
    own = nn::Param(rearranged(own, origins, axis, otherwise));
  };
  carry(network.slopes.weight, numbers, 0, 0);
  nn::MLP& bottom = network.dlrm ? network.dlrm->dense.bottom : network.dcn.value().dense.bottom;
  carry(bottom.layers[0].weight, numbers, 0, 0);
  const int64_t first = bottom.layers.back().bias.size(), width = schema.architecture.width;
  Origins inputs;
  append_run(inputs, 0, first);
  if (network.dlrm) {  // The products of each field with the bottom's output, and then with the earlier fields.
    for (size_t i = 0; i < fields.size(); ++i) {
      const int64_t start = first + fields[i] * (fields[i] + 1) / 2;
      inputs.push_back(fields[i] < 0 ? -1 : start);
      for (const int64_t other : std::span(fields).first(i))
        inputs.push_back(fields[i] < 0 || other < 0 ? -1 : start + other + 1);
    }
    carry(network.dlrm->dense.top.layers[0].weight, inputs, 0, dlrm.value().top.layers[0].weight);
    return network;
  }
  for (const int64_t field : fields) append_run(inputs, field < 0 ? -1 : first + field * width, width);
  embedding::DCN::Dense& own = network.dcn.value().dense;
  for (size_t i = 0; i < own.cross.size(); ++i) {
    carry(own.cross[i].down.weight, inputs, 0, dcn.value().cross[i].down.weight);
    carry(own.cross[i].up.weight, inputs, 1, dcn.value().cross[i].up.weight);
    carry(own.cross[i].up.bias, inputs, 0, 0);
  }
  carry(own.top.layers[0].weight, inputs, 0, dcn.value().top.layers[0].weight);
  return network;
}

}  // namespace ramie::detail::tabular
