#include "compiler/passes/row_regions.h"

#include <map>
#include <numeric>

// A program runs in stages: regions at the odd ones, and other nodes between. A node joins the regions of its operands
// if it can be cut as they are, and else waits for the stage after. So regions of one stage never need each other.

namespace ramie::detail {
namespace {

constexpr int64_t kLeastBytes = 128 << 10;  // Of a value that starts a region.

constexpr int64_t kLongestProduct = 1024;

/// Whether that many equal pieces keep all the threads busy.
bool shares_evenly(int64_t pieces, int64_t threads) {
  return pieces > 1 && (pieces % threads == 0 || pieces >= 8 * threads);
}

class Finder {
 public:
  Finder(const Program& program, const Dataflow& flow, int64_t threads, int64_t block_bytes)
      : program_(program), flow_(flow), threads_(threads), block_bytes_(block_bytes), values_(program.var_count()) {}

  std::vector<std::variant<const Node*, Region>> run() {
    for (const Node& node : program_.nodes()) place(node);

    std::map<size_t, Region> regions;
    for (const Placed& placed : nodes_) {
      if (placed.cut && !is_repeated(flow_, *placed.node))
        regions[root(placed.region)].members.emplace_back(placed.node, *placed.cut);
    }
    for (auto& [id, region] : regions) {
      region.rows = sets_[id].rows;
      region.block_rows = is_worth_a_loop(region) ? block_rows(region) : region.rows;
    }
    std::erase_if(regions, [](const auto& entry) { return entry.second.block_rows == entry.second.rows; });

    for (Placed& placed : nodes_) {
      if (placed.cut && is_repeated(flow_, *placed.node) && regions.contains(root(placed.region)))
        placed = {placed.node, placed.stage + 1};
    }
    if (!regions.empty())
      std::ranges::sort(nodes_, {}, [](const Placed& placed) { return std::pair{placed.stage, placed.node}; });
    std::vector<std::variant<const Node*, Region>> order;
    for (const Placed& placed : nodes_) {
      const auto region = placed.cut ? regions.find(root(placed.region)) : regions.end();
      if (region == regions.end())
        order.emplace_back(placed.node);
      else if (region->second.members[0].first == placed.node)
        order.emplace_back(region->second);
    }
    return order;
  }

 private:
  struct Placed {
    const Node* node;
    int64_t stage;
    std::optional<Cut> cut = {};
    size_t region = 0;
  };
  struct Value {
    int64_t ready = 0;      ///< The first stage that can read all of it.
    int64_t axis = kWhole;  ///< Otherwise its region has it in pieces, a stage earlier.
    size_t region = 0;
  };
  /// Regions merge when a node joins several.
  struct Set {
    size_t parent;
    int64_t rows;
  };

  size_t root(size_t set) {
    while (sets_[set].parent != set) set = sets_[set].parent = sets_[sets_[set].parent].parent;
    return set;
  }

  void place(const Node& node) {
    int64_t ready = std::max(node.op.is_ordered() ? last_ordered_ : 0, after_last_move_);
    for (const Var input : node.inputs) ready = std::max(ready, values_[input].ready);
    // A move keeps its place in the order, and no region spans it: early or late, it would hold memory on the device.
    if (node.op.primitive == Primitive::move) {
      ready = std::max(ready, latest_ + latest_ % 2);
      after_last_move_ = ready + 2;
    }
    if (node.op.is_ordered()) last_ordered_ = ready;

    const std::vector<Cut> cuts = cuts_of(flow_, node, threads_);
    Placed placed{&node, ready};
    for (const Cut& cut : cuts) {
      if (!placed.cut) join(placed, cut);
    }
    const bool repeated = is_repeated(flow_, node);
    if (!placed.cut && !repeated && !cuts.empty() && is_large(node) && shares_evenly(cuts[0].rows, threads_)) {
      // What could have started long ago, such as a dropout mask, belongs beside the work around it.
      placed = {&node, std::max(ready + 1, latest_), cuts[0], sets_.size()};
      sets_.push_back({sets_.size(), cuts[0].rows});
    }
    for (size_t i = 0; i < node.outputs.size(); ++i)
      values_[node.outputs[i]] =
          placed.cut ? Value{placed.stage + 1, placed.cut->results[i], placed.region} : Value{ready};
    if (placed.cut && !repeated) latest_ = placed.stage;
    nodes_.push_back(std::move(placed));
  }

  bool is_large(const Node& node) const {
    const auto* scan = std::get_if<attr::Scan>(&node.op.attributes);
    const auto has_many = [](const Program& program, const Vars& vars, int64_t repeats) {
      return std::ranges::any_of(
          vars, [&](Var var) { return static_cast<int64_t>(program.type(var).bytes()) >= kLeastBytes / repeats; });
    };
    return scan ? has_many(node.op.program(), node.op.program().outputs(), scan->length + 1)
                : has_many(program_, concat(node.inputs, node.outputs), 1);
  }

  /// Joins the regions of the operands that are ready last, if the cut takes those in the pieces that they are in.
  void join(Placed& placed, const Cut& cut) {
    std::vector<size_t> joined;
    int64_t rows = cut.rows;
    for (size_t i = 0; i < cut.operands.size(); ++i) {
      const Value& operand = values_[placed.node->inputs[i]];
      if (operand.ready < placed.stage) continue;
      if (operand.axis < 0 || operand.axis != cut.operands[i]) return;
      rows = std::gcd(rows, sets_[joined.emplace_back(root(operand.region))].rows);
    }
    if (joined.empty() || !shares_evenly(rows, threads_)) return;
    for (const size_t set : joined) sets_[set] = {joined[0], rows};
    placed = {placed.node, placed.stage - 1, cut, joined[0]};
  }

  /// The bytes of inputs that must be copied, for a value to come in blocks along that axis.
  size_t copied_for(Var value, int64_t axis) const {
    if (axis < 0) return 0;
    const Type& type = program_.type(value);
    const Node* node = flow_.producer(value);
    if (!node) return product(part(type.shape, 0, axis)) > 1 ? type.bytes() : 0;
    size_t bytes = 0;
    for (const Cut& cut : is_repeated(flow_, *node) ? cuts_of(flow_, *node, threads_) : std::vector<Cut>()) {
      for (size_t i = 0; i < node->inputs.size() && cut.results[0] == axis; ++i)
        bytes += copied_for(node->inputs[i], cut.operands[i]);
    }
    return bytes;
  }

  /// Whether those copies outweigh what stays in cache, as for the weights of a product with a vector.
  bool copies_too_much(const Region& region) const {
    size_t copied = 0, cached = 0;
    for (const auto& [node, cut] : region.members) {
      if (node->op.primitive == Primitive::scan) return false;
      for (size_t i = 0; i < node->inputs.size(); ++i) copied += copied_for(node->inputs[i], cut.operands[i]);
      if (!is_fusible(*node) || flow_.use_count(node->outputs[0]) > 1)
        cached += program_.type(node->outputs[0]).bytes();
    }
    return copied > 2 * cached;
  }

  /// A loop gains nothing for what would be one kernel anyway, unless that is a product too long for the cache.
  bool is_worth_a_loop(const Region& region) const {
    const auto ends_a_kernel = [](const auto& member) { return !is_fusible(*member.first); };
    const auto& [last, cut] = region.members.back();
    const bool is_long_product =
        last->op.primitive == Primitive::matmul && cut.results[0] == kCombined && cut.rows > kLongestProduct;
    if (copies_too_much(region)) return false;
    return is_long_product || last->op.primitive == Primitive::scan ||
           std::any_of(region.members.begin(), region.members.end() - 1, ends_a_kernel);
  }

  int64_t block_rows(const Region& region) const {
    int64_t widest = 1;
    int64_t most_blocks = region.rows;
    for (const auto& [node, cut] : region.members) {
      const auto count = [&](Var var, int64_t axis) {
        if (axis >= 0)
          widest = std::max<int64_t>(widest, flow_.elements_read(var) * itemsize(program_.type(var).dtype));
      };
      for (size_t i = 0; i < node->outputs.size(); ++i) count(node->outputs[i], cut.results[i]);
      for (size_t i = 0; i < node->inputs.size(); ++i) count(node->inputs[i], cut.operands[i]);
      most_blocks = std::min(most_blocks, cut.rows / cut.least_rows);
    }
    most_blocks -= most_blocks % threads_;
    const int64_t wanted = std::min(most_blocks, ceil_div(ceil_div(widest, block_bytes_), threads_) * threads_);
    if (wanted < 2) return region.rows;
    // A remainder needs kernels of its own.
    for (int64_t off = 0; off <= wanted / 2; ++off) {
      for (const int64_t blocks : {wanted + off, wanted - off}) {
        if (blocks <= most_blocks && region.rows % blocks == 0 && shares_evenly(blocks, threads_))
          return region.rows / blocks;
      }
    }
    return region.pads() ? ceil_div(region.rows, wanted) : region.rows / wanted;
  }

  const Program& program_;
  const Dataflow& flow_;
  int64_t threads_, block_bytes_;
  std::vector<Value> values_;
  std::vector<Placed> nodes_;
  std::vector<Set> sets_;
  int64_t latest_ = 0;  ///< The stage of the last node to be put in a region.
  int64_t last_ordered_ = 0;
  int64_t after_last_move_ = 0;
};

}  // namespace

bool Region::pads() const {
  const auto is_scan = [](const auto& member) { return member.first->op.primitive == Primitive::scan; };
  const auto combines = [](const auto& member) { return contains(member.second.results, kCombined); };
  return std::ranges::any_of(members, is_scan) && std::ranges::none_of(members, combines);
}

bool is_repeated(const Dataflow& flow, const Node& node) {
  return node.outputs.size() == 1 && flow.is_cheap(node.outputs[0]);
}

std::vector<std::variant<const Node*, Region>> find_regions(const Program& program, const Dataflow& flow,
                                                            int64_t threads, int64_t block_bytes) {
  return Finder(program, flow, threads, block_bytes).run();
}

}  // namespace ramie::detail
