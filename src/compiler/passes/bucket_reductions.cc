#include <map>

#include "compiler/passes/passes.h"

namespace ramie::detail {
namespace {

using P = Primitive;

constexpr size_t kBucketBytes = 1 << 20;  // With this much, the time of a reduction is that of its bytes.

/// A reduction joins a bucket as soon as its operand exists. The elementwise work on its result is put off, so that
/// nothing waits for a bucket until some larger work needs it.
class Bucketer {
 public:
  explicit Bucketer(const Program& program)
      : program_(program), renamed_(builder_.inputs_like(program)), late_(program.var_count()) {}

  ProgramPtr run() {
    for (const Node& node : program_.nodes()) {
      if (node.op.primitive == P::all_reduce) reductions_.emplace(node.inputs[0], &node);
    }
    collect_reductions_of(program_.inputs());
    for (const Node& node : program_.nodes()) {
      const bool is_late = any(look_up<Mask>(late_, node.inputs));
      if (is_late && (is_elementwise(node.op.primitive) || is_view(node.op.primitive))) {
        put_off_.push_back(&node);
        late_[node.outputs[0]] = true;
        continue;
      }
      if (is_late) catch_up();
      if (node.op.primitive != P::all_reduce) copy(node);
    }
    catch_up();
    return builder_.finish(look_up(renamed_, program_.outputs()));
  }

 private:
  struct Bucket {
    std::vector<const Node*> nodes;
    size_t bytes = 0;
  };

  const Type& type_of(const Node* reduction) const { return program_.type(reduction->outputs[0]); }

  void copy(Node node) {
    for (ProgramPtr& inner : node.op.programs) {
      if (inner->uses(P::all_reduce)) inner = Bucketer(*inner).run();
    }
    builder_.copy(node, renamed_);
    collect_reductions_of(node.outputs);
  }

  void collect_reductions_of(const Vars& values) {
    for (const Var value : values) {
      for (auto [entry, end] = reductions_.equal_range(value); entry != end; ++entry) collect(entry->second);
    }
  }

  void collect(const Node* node) {
    late_[node->outputs[0]] = true;
    auto bucket = std::ranges::find_if(open_, [&](const Bucket& other) {
      return other.nodes[0]->op == node->op && type_of(other.nodes[0]).dtype == type_of(node).dtype;
    });
    if (bucket == open_.end() || type_of(node).bytes() >= kBucketBytes) bucket = open_.emplace(open_.end());
    bucket->nodes.push_back(node);
    bucket->bytes += type_of(node).bytes();
    if (bucket->bytes < kBucketBytes) return;
    close(*bucket);
    open_.erase(bucket);
  }

  void close(const Bucket& bucket) {
    const Node& first = *bucket.nodes[0];
    const auto add = [&](Operation op, Vars operands) { return builder_.add(std::move(op), operands, first.where)[0]; };
    Vars parts;
    for (const Node* node : bucket.nodes)
      parts.push_back(add({P::reshape, attr::NewShape{{type_of(node).size()}}}, {renamed_[node->inputs[0]]}));
    const Var all = add(first.op, {add({P::concatenate, attr::Concatenate{0}}, parts)});
    for (int64_t start = 0; const Node* node : bucket.nodes) {
      const Type& type = type_of(node);
      const Var own =
          add({P::slice, attr::Slice{{std::exchange(start, start + type.size())}, {type.size()}, {1}}}, {all});
      renamed_[node->outputs[0]] = add({P::reshape, attr::NewShape{type.shape}}, {own});
      reduced_.push_back(node->outputs[0]);
    }
  }

  void catch_up() {
    for (const Bucket& bucket : std::exchange(open_, {})) close(bucket);
    late_.assign(late_.size(), false);
    collect_reductions_of(std::exchange(reduced_, {}));
    for (const Node* node : std::exchange(put_off_, {})) copy(*node);
  }

  const Program& program_;
  ProgramBuilder builder_;
  std::vector<Var> renamed_;
  std::multimap<Var, const Node*> reductions_;  ///< By their operands.
  std::vector<Bucket> open_;
  Vars reduced_;
  std::vector<const Node*> put_off_;
  Mask late_;  ///< The results of the buckets, and of what is put off.
};

}  // namespace

ProgramPtr bucket_reductions(const Program& program) { return Bucketer(program).run(); }

}  // namespace ramie::detail
