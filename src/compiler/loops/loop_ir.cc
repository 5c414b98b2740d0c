#include "compiler/loops/loop_ir.h"

#include <map>
#include <numeric>

namespace ramie::detail::loops {
namespace {

/// The least and the greatest of an address within a box.
std::pair<int64_t, int64_t> range_within(Affine address, const Box& box) {
  Shape extents;
  for (size_t loop = 0; loop < box.first.size(); ++loop) {
    address.offset += address.steps[loop] * box.first[loop];
    extents.push_back(std::max<int64_t>(box.last[loop] - box.first[loop], 1));
  }
  return {address.least(extents), address.greatest(extents)};
}

/// `Access::rows` for an address among so many elements, to which an index may add `reach`.
int64_t rows_kept_to(const Kernel& kernel, Affine address, int64_t reach, const Box& box, int64_t elements) {
  int64_t rows = 1;
  for (size_t loop = 0; loop < kernel.extents.size(); ++loop) {
    if (kernel.reduced[loop] || kernel.extents[loop] == 1) continue;
    const int64_t step = std::exchange(address.steps[loop], 0);
    const auto [least, greatest] = range_within(address, box);
    if (step * kernel.extents[loop] != elements || least + std::min<int64_t>(reach, 0) < 0 ||
        greatest + std::max<int64_t>(reach, 0) >= step)
      break;
    rows *= kernel.extents[loop];
    elements = step;
  }
  return rows;
}

/// The part of a box in which a margin is negative, or in which it is not.
Box narrowed(Box box, const Affine& margin, bool is_negative) {
  const auto moves = [](int64_t step) { return step != 0; };
  if (std::ranges::count_if(margin.steps, moves) != 1) return box;
  const size_t loop = std::ranges::find_if(margin.steps, moves) - margin.steps.begin();
  const int64_t step = margin.steps[loop];
  const int64_t border = step > 0 ? ceil_div(-margin.offset, step) : margin.offset / -step + 1;
  if ((step > 0) == is_negative)
    box.last[loop] = std::min(box.last[loop], border);
  else
    box.first[loop] = std::max(box.first[loop], border);
  return box;
}

}  // namespace

Var Values::add(size_t bytes, std::optional<InArena> place) {
  if (place) places_.emplace(sizes_.size(), *place);
  sizes_.push_back({bytes});
  return static_cast<Var>(sizes_.size() - 1);
}

std::vector<Box> boxes_of_use(const Kernel& kernel) {
  const Shape zeros(kernel.extents.size(), 0);
  std::vector<Box> boxes(kernel.body.size(), {kernel.extents, zeros});
  for (const Store& store : kernel.stores) {
    boxes[store.value] = {zeros, kernel.extents};
    if (store.order == Store::scattered) boxes[store.index] = {zeros, kernel.extents};
  }
  for (size_t i = boxes.size(); i-- > 0;) {
    const Instruction& user = kernel.body[i];
    const bool selects = user.kind == Instruction::compute && user.primitive == Primitive::select;
    const Affine* margin = selects ? margin_of(kernel, kernel.body[user.operands[0]]) : nullptr;
    for (size_t k = 0; k < user.operands.size(); ++k) {
      const Box used = margin && k > 0 ? narrowed(boxes[i], *margin, k == 2) : boxes[i];
      Box& box = boxes[user.operands[k]];
      for (size_t loop = 0; loop < zeros.size(); ++loop) {
        box.first[loop] = std::min(box.first[loop], used.first[loop]);
        box.last[loop] = std::max(box.last[loop], used.last[loop]);
      }
    }
  }
  return boxes;
}

StatementPtr make_nest(Nest nest, const Vars& buffers, const Values& values, Access::Mode stores) {
  const Kernel& kernel = nest.kernel;
  Statement made{.items = product(filter(kernel.extents, ~kernel.reduced)),
                 .turns = product(filter(kernel.extents, kernel.reduced)),
                 .cost = kernel.cost(),
                 .size = kernel.cost()};
  for (const Var value : buffers) made.accesses.push_back({value, Access::read, made.items});
  const auto note = [&](size_t buffer, DType dtype, const Affine& address, int64_t reach, const Box& box) {
    Access& access = made.accesses[buffer];
    const auto elements = static_cast<int64_t>(values.bytes(access.value) / itemsize(dtype));
    access.rows = std::gcd(access.rows, rows_kept_to(kernel, address, reach, box, elements));
  };
  const std::vector<Box> boxes = boxes_of_use(kernel);
  for (size_t i = 0; i < boxes.size(); ++i) {
    const Instruction& load = kernel.body[i];
    if (load.kind == Instruction::load)
      note(load.buffer, load.dtype, load.address, load.scale * (load.index_limit - 1), boxes[i]);
  }
  for (const Store& store : kernel.stores) {
    made.accesses[store.buffer].mode = stores;
    note(store.buffer, kernel.body[store.value].dtype, store.address, store.scale * (store.index_limit - 1),
         boxes[store.value]);
    if (store.order == Store::scattered)
      made.accesses.push_back({buffers.back(), Access::read, made.accesses.back().rows});
  }
  made.action = std::move(nest);
  return std::make_shared<Statement>(std::move(made));
}

StatementPtr make_walk(scalar::Code code, std::vector<Access> accesses, int64_t items, int64_t turns) {
  constexpr int64_t kCostOfATurn = 8, kSizeOfAWalk = 40;
  return std::make_shared<Statement>(Statement{Walk{std::move(code)}, std::move(accesses), items,
                                               std::max<int64_t>(turns, 1), kCostOfATurn, kSizeOfAWalk});
}

StatementPtr make_copy(Var source, Var target, DType dtype, const Values& values) {
  const Affine each{0, {1}};
  const Shape extents = {static_cast<int64_t>(values.bytes(target) / itemsize(dtype))};
  const Instruction load{.kind = Instruction::load, .dtype = dtype, .address = each};
  return make_nest({{extents, {false}, {load}, {{1, 0, each}}}}, {source, target}, values);
}

StatementPtr make_control(std::variant<Nest, Walk, Loop, Branch> loop_or_branch) {
  Statement made{std::move(loop_or_branch)};
  if (const auto* branch = std::get_if<Branch>(&made.action)) {
    made.accesses.push_back({branch->index, Access::read});
  } else {
    for (const Loop::Slice& slice : std::get<Loop>(made.action).slices)
      made.accesses.push_back({slice.stack, slice.is_result ? Access::write : Access::read});
  }
  for (const Levels* body : bodies_of(made)) {
    for (const Block& level : *body) {
      for (const StatementPtr& inner : level) {
        made.accesses = concat(std::move(made.accesses), inner->accesses);
        made.size += inner->size;
      }
    }
  }
  return std::make_shared<Statement>(std::move(made));
}

std::vector<const Levels*> bodies_of(const Statement& statement) {
  if (const auto* loop = std::get_if<Loop>(&statement.action)) return {&loop->test, &loop->body};
  std::vector<const Levels*> bodies;
  if (const auto* branch = std::get_if<Branch>(&statement.action)) {
    for (const Levels& each : branch->cases) bodies.push_back(&each);
  }
  return bodies;
}

void for_each_within(const Statement& statement, const std::function<void(const Statement&)>& visit) {
  visit(statement);
  for (const Levels* body : bodies_of(statement)) {
    for (const Block& level : *body) {
      for (const StatementPtr& inner : level) for_each_within(*inner, visit);
    }
  }
}

bool conflict(const Access& a, const Access& b) {
  return a.value == b.value && (a.mode != b.mode || a.mode == Access::write);
}

Levels in_levels(const Block& block) {
  Levels levels;
  std::map<std::pair<Var, Access::Mode>, size_t> after;  // The level that follows the last such access.
  for (const StatementPtr& statement : block) {
    size_t level = 0;
    for (const Access& own : statement->accesses) {
      for (const Access::Mode mode : {Access::read, Access::write, Access::part}) {
        if (conflict(own, {own.value, mode})) level = std::max(level, after[{own.value, mode}]);
      }
    }
    for (const Access& own : statement->accesses) {
      size_t& next = after[{own.value, own.mode}];
      next = std::max(next, level + 1);
    }
    levels.resize(std::max(levels.size(), level + 1));
    levels[level].push_back(statement);
  }
  return levels;
}

}  // namespace ramie::detail::loops
