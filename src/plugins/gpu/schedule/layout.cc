#include "plugins/gpu/schedule/layout.h"

#include <numeric>

#include "plugins/gpu/schedule/cost.h"

namespace ramie::detail::gpu {
namespace {

constexpr int64_t kMostReplicatedTurns = 64;
constexpr int64_t kMostPrefetched = 4;  // Elements of one slice, in each thread's registers.
constexpr int64_t kMostItemsOfAThread = 16;
constexpr size_t kScratchWord = 8;

size_t padded(size_t bytes) { return (bytes + 15) / 16 * 16; }

UseCounts uses_of(const Block& statements) {
  UseCounts own;
  for (const StatementPtr& statement : statements) own.add(statement->accesses);
  return own;
}

/// What the statements of a chain do with each value, and so into how many rows they can be cut.
class Partition {
 public:
  Partition(const Block& statements, const Layouts& layouts) : layouts_(layouts), own_(uses_of(statements)) {
    for (const StatementPtr& outer : statements) for_each_within(*outer, [&](const Statement& each) { note(each); });
    if (has_control) choose_replicated();
    for (const Statement* leaf : leaves_) rows = is_replicated(*leaf) ? rows : std::gcd(rows, leaf->items);
    for (const auto& [value, use] : uses_) {
      if (!own_.is_written(value) || replicated.contains(value) || (use.users == 1 && !(has_control && use.is_read)))
        continue;
      if (use.steers || use.is_stack)
        rows = 1;
      else if (use.is_read || !use.only_parts)
        rows = std::gcd(rows, use.rows);
    }
    if (rows <= 1) rows = 1, replicated.clear();
    for (const Statement* leaf : leaves_)
      widest_row = std::max(widest_row, is_replicated(*leaf) ? 1 : leaf->items / rows);
  }

  /// Keeps what passes between the statements in shared memory, the smallest first.
  void place_values(Chain& chain) const {
    std::vector<std::tuple<bool, size_t, Var, size_t>> candidates;
    for (const auto& [value, use] : uses_) {
      const bool is_own = own_.is_written(value) && !layouts_.uses.has_other_writers(value, own_);
      const bool has_all = rows == 1 || replicated.contains(value) || use.rows % rows != 0 || use.has_replicated_reader;
      const size_t whole = layouts_.values.bytes(value);
      const size_t row_bytes = has_all ? 0 : whole / rows;
      const size_t bytes = has_all ? whole : row_bytes * chain.rows_per_group;
      const bool is_prefetched =
          use.slice && !use.slice->is_result && bytes <= kMostPrefetched * chain.threads * itemsize(use.slice->dtype);
      if ((use.is_read || use.steers || replicated.contains(value)) && (is_own || is_prefetched) && !use.is_stack)
        candidates.emplace_back(!replicated.contains(value), bytes, value, row_bytes);
    }
    std::ranges::sort(candidates);
    chain.shared_bytes = kScratchWord * (chain.threads + 2);
    for (const auto& [is_optional, bytes, value, row_bytes] : candidates) {
      if (chain.shared_bytes + bytes > layouts_.gpu.shared_bytes) break;
      chain.shared[value] = {std::exchange(chain.shared_bytes, chain.shared_bytes + padded(bytes)), row_bytes};
    }
    for (const auto& [value, use] : uses_) {
      if (!chain.shared.contains(value) || use.slice || layouts_.uses.has_other_users(value, own_))
        chain.global.insert(value);
    }
  }

  int64_t rows = 0;
  int64_t widest_row = 1;  ///< In items.
  std::set<Var> replicated;
  bool has_control = false;

 private:
  struct Use {
    int users = 0;
    const Statement* last_user = nullptr;
    int64_t rows = 0;
    bool is_read = false, only_parts = true, has_replicated_reader = false;
    bool steers = false;  ///< A loop or a branch, so all of a group's threads read it.
    bool is_stack = false;
    const Loop::Slice* slice = nullptr;
  };

  bool is_replicated(const Statement& leaf) const { return replicated.contains(leaf.accesses.back().value); }

  void note(const Statement& statement) {
    const auto note_use = [&](Var value) -> Use& {
      Use& use = uses_[value];
      use.users += std::exchange(use.last_user, &statement) != &statement;
      return use;
    };
    has_control = has_control || !statement.is_leaf();
    if (const auto* branch = std::get_if<Branch>(&statement.action)) {
      Use& use = note_use(branch->index);
      use.steers = true, use.rows = 1;
    } else if (const auto* loop = std::get_if<Loop>(&statement.action)) {
      if (loop->condition != kNoVar) note_use(loop->condition).steers = true;
      for (const Loop::Slice& slice : loop->slices) {
        note_use(slice.stack).is_stack = true;
        uses_[slice.value].slice = &slice;
      }
    } else {
      leaves_.push_back(&statement);
      for (const Access& access : statement.accesses) {
        Use& use = note_use(access.value);
        use.rows = std::gcd(use.rows, access.rows);
        use.is_read = use.is_read || access.mode == Access::read;
        use.only_parts = use.only_parts && access.mode == Access::part;
      }
    }
  }

  /// Those of the small leaves that have nothing to do with the results of any other.
  void choose_replicated() {
    std::vector<const Statement*> small = leaves_;
    std::set<Var> divided;
    for (const auto& [value, use] : uses_) {
      if (own_.is_written(value) && (use.is_stack || layouts_.uses.has_other_writers(value, own_)))
        divided.insert(value);
    }
    const auto must_be_divided = [&](const Statement* leaf) {
      const auto is_divided = [&](const Access& access) { return divided.contains(access.value); };
      if (leaf->items * leaf->turns <= kMostReplicatedTurns && std::ranges::none_of(leaf->accesses, is_divided))
        return false;
      for (const Access& access : leaf->accesses) {
        if (access.mode != Access::read) divided.insert(access.value);
      }
      return true;
    };
    while (std::erase_if(small, must_be_divided) > 0) continue;
    size_t bytes = 0;
    for (const Statement* leaf : small) {
      for (const Access& access : leaf->accesses) {
        if (access.mode == Access::read)
          uses_[access.value].has_replicated_reader = true;
        else if (replicated.insert(access.value).second)
          bytes += padded(layouts_.values.bytes(access.value));
      }
    }
    if (bytes > layouts_.gpu.shared_bytes / 2) rows = 1;
  }

  const Layouts& layouts_;
  UseCounts own_;
  std::vector<const Statement*> leaves_;
  std::map<Var, Use> uses_;
};

}  // namespace

void UseCounts::add(const std::vector<Access>& accesses) {
  std::map<Var, bool> writes;
  for (const Access& access : accesses) writes[access.value] |= access.mode != Access::read;
  for (const auto& [value, is_written] : writes) ++counts_[value].users, counts_[value].writers += is_written;
}

Chain Layouts::in_rows(const Block& statements, int64_t threads) const {
  const Partition partition(statements, *this);
  const Levels levels = in_levels(statements);
  const int64_t rows = partition.rows;
  const int64_t usual = threads > 0 ? threads : gpu.threads;
  const bool may_choose = threads == 0 && partition.has_control;
  std::optional<Chain> best;
  for (int64_t size = may_choose ? std::min<int64_t>(32, usual) : usual;
       size <= (may_choose ? gpu.most_threads : usual); size *= 2) {
    for (int64_t each = 1; each == 1 || (each < 2 * rows && each * partition.widest_row <= kMostItemsOfAThread * size);
         each *= 2) {
      // A small array takes the kernel of a large one.
      const int64_t own =
          statements.size() == 1 && statements[0]->turns == 1 && partition.widest_row == 1 && !partition.has_control
              ? std::max(each, size)
              : std::min(each, rows);
      Chain chain{statements, levels, size, ceil_div(rows, own), rows, own, {}, partition.replicated};
      partition.place_values(chain);
      chain.time = time_in_rows(chain, values, gpu);
      if (!best || chain.time < best->time) best = std::move(chain);
    }
  }
  return *std::move(best);
}

std::optional<Chain> Layouts::in_tiles(const Block& statements) const {
  const Statement& first = *statements[0];
  const std::optional<Tiling> tiling = best_tiling(first, gpu);
  if (!tiling) return {};
  Chain chain{statements, in_levels(statements), gpu.threads, tiling->groups, first.items};
  std::tie(chain.tile, chain.shared_bytes, chain.time) = std::tuple{tiling->tile, tiling->shared_bytes, tiling->time};
  const UseCounts own = uses_of(statements);
  for (const StatementPtr& statement : statements) {
    const bool is_epilogue = statement.get() != &first;
    if (is_epilogue && (!statement->nest() || statement->reduces() || statement->is_ordered() ||
                        statement->items != first.items || tiling->splits > 1))
      return {};
    for (const Access& access : statement->accesses) {
      const bool is_own = own.is_written(access.value);
      if (is_own && ((!is_epilogue && access.mode == Access::read) || uses.has_other_writers(access.value, own)))
        return {};
      if (is_own && is_epilogue && (access.rows != first.items || access.mode == Access::part)) return {};
      if (!is_own || tiling->splits > 1 || uses.has_other_users(access.value, own)) chain.global.insert(access.value);
    }
    if (is_epilogue) chain.time += in_rows({statement}, 0).time / 2;
  }
  return chain;
}

Chain Layouts::best(const Block& statements, int64_t threads) const {
  std::optional<Chain> tiled = threads == 0 || threads == gpu.threads ? in_tiles(statements) : std::nullopt;
  const auto is_split = [](const StatementPtr& each) { return each->nest() && each->nest()->splits > 1; };
  Chain plain = in_rows(statements, threads);
  if (std::ranges::any_of(statements, is_split)) plain.time = INFINITY;
  return tiled && tiled->time < plain.time ? *std::move(tiled) : plain;
}

}  // namespace ramie::detail::gpu
