#include "core/transforms/rules.h"
#include "libs/embedding/cpu/operations.h"
#include "libs/embedding/gpu/operations.h"
#include "libs/embedding/tables/gradient.h"
#include "runtime/collectives/communicator.h"
#include "runtime/transfer.h"

// The operations on tables, as extensions of the IR.

namespace ramie::detail {
namespace {

constexpr std::array kTableOpNames = {"table_lookup", "table_gradient", "table_dots",  "table_combine",
                                      "table_sum",    "table_norm",     "table_dense", "table_update"};

class TableOperation final : public Extension {
 public:
  TableOperation(OnTables::Kind own, OnTables given) : kind(own), how(std::move(given)) {
    const TablesData& tables = *how.tables;
    name = kTableOpNames.at(kind);
    resource = tables.handle().resource;
    attributes = fmt::format("{}, keys={} of {}, copies={}, table={}, factor_varies={}, summed={}", tables.to_string(),
                             to_string(how.keys), how.key_count, how.copies, how.table, how.factor_varies,
                             to_string(how.summed));
    mesh = tables.mesh;
    if (tables.devices() > 1 && (touches_rows() || how.factor_varies)) peers = tables.peers();
    updates = kind == OnTables::update;
    runs_on_accelerators = touches_rows() && tables.are_on_accelerators;
  }

  Type result_type(std::span<const Type* const> operands) const override {
    const TablesData& tables = *how.tables;
    for (const Type* operand : operands) {
      if (operand->resource && operand->resource != resource)
        fail("{} does not go with {}: a gradient is for the tables, and the plan, that it was taken by",
             to_string(*operand), tables.to_string());
    }
    switch (kind) {
      case OnTables::lookup:
        return {float32,
                {tables.pooled ? (operands[2]->size() - 1) / how.key_count : operands[1]->size(), tables.width}};
      case OnTables::dots: return {float32, operands[1]->shape};
      case OnTables::norm: return {float32};
      case OnTables::sum: return *operands[0];
      case OnTables::dense:
        return {float32, {tables.tables[how.table].config.rows, tables.tables[how.table].config.width}};
      default: return tables.handle();
    }
  }

  Rules rules() const override { return {jvp_from<tangent>, batch_by_loop, transposed}; }

  void run(std::span<const Tensor> given, const ExtensionCall& outer) const override {
    if (runs_on_accelerators && !outer.place.is_accelerator())
      fail(R"(these tables are in the devices' memory; reshard them to "host" for a host region)");
    const auto carry = [&](Request request) {
      std::tie(request.tag, request.queue_id) = std::pair{std::hash<std::string>()(name + attributes), outer.queue_id};
      outer.rank->carry(how.tables->peers(), request);
    };
    const int64_t device = mesh ? outer.rank->position() % how.tables->devices() : 0;
    const TableCall call{outer.place, outer.queue_id, device, carry, outer.made, outer.is_last};
    const Tensors tensors(given.begin(), given.end());
    if (kind == OnTables::sum) return table_sum(how, tensors, call);
    if (kind == OnTables::combine) return table_combine(how, tensors, call);
    if (!runs_on_accelerators) return on_rows(tensors, call);
    gpu::TableWork work(call);
    run_to_end(call.place.backend(), call.queue_id, [&] { on_rows(tensors, work); });
  }

  OnTables::Kind kind;
  OnTables how;

 private:
  /// The others only scale and add gradients.
  bool touches_rows() const { return kind != OnTables::combine && kind != OnTables::sum; }

  /// The type of the context chooses the CPU's kernels or a GPU's.
  void on_rows(const Tensors& tensors, auto& context) const {
    using cpu::table_lookup, cpu::table_dots, cpu::table_gradient, cpu::table_norm, cpu::table_dense, cpu::table_update;
    switch (kind) {
      case OnTables::lookup: return table_lookup(how, tensors, context);
      case OnTables::dots: return table_dots(how, tensors, context);
      case OnTables::gradient: return table_gradient(how, tensors, context);
      case OnTables::norm: return table_norm(how, tensors, context);
      case OnTables::dense: return table_dense(how, tensors, context);
      default: return table_update(how, tensors, context);
    }
  }

  static const TableOperation& of(const Operation& op) { return static_cast<const TableOperation&>(*op.extension()); }

  /// A lookup is linear in the tables, and in the weights.
  static Array tangent(const Operation& op, const Arrays& x, const Array& /*y*/, const Arrays& dx) {
    if (of(op).kind != OnTables::lookup)
      fail("of the operations on embedding tables only a lookup has a derivative, and only a first");
    const Array by_tables = dx[0].defined() ? bind(op, {dx[0], x[1], x[2], x[3]}) : Array();
    return add_tangents(by_tables, dx[3].defined() ? bind(op, {x[0], x[1], x[2], dx[3]}) : Array());
  }

  static Arrays transposed(const Operation& op, const Arrays& x, const Arrays& cotangents) {
    if (of(op).kind != OnTables::lookup || is_linear(x[0]) == is_linear(x[3])) fail_not_linear();
    const OnTables& same = of(op).how;
    if (is_linear(x[0])) return {bind(same.as(OnTables::gradient), {cotangents[0], x[1], x[2], x[3]}), {}, {}, {}};
    return {{}, {}, {}, bind(same.as(OnTables::dots), {x[0], x[1], x[2], 1.0f, cotangents[0]})};
  }
};

}  // namespace

Operation OnTables::as(Kind kind) const {
  return {Primitive::extension, attr::Extension{std::make_shared<TableOperation>(kind, *this)}};
}

const OnTables* OnTables::of(const Operation& op, Kind kind) {
  const auto* own = dynamic_cast<const TableOperation*>(op.extension());
  return own && own->kind == kind ? &own->how : nullptr;
}

}  // namespace ramie::detail
