#include "libs/embedding/move.h"

#include <map>
#include <numeric>

#include "core/base/thread_pool.h"
#include "core/tracing/devices.h"
#include "libs/embedding/cpu/rows.h"
#include "runtime/collectives/timeout.h"

namespace ramie::detail {
namespace {

constexpr size_t kChunkBytes = 16 << 20;
constexpr size_t kTaskBytes = 2 << 20;  // A huge page, so that two threads seldom wait for the same one to be cleared.

bool is_here(const Holding& holding) { return holding.process == kEveryProcess || holding.process == process_index(); }

Block overlap(const Block& a, const Block& b) {
  const int64_t row = std::max(a.row, b.row);
  const int64_t column = std::max(a.column, b.column);
  return {row, std::max<int64_t>(std::min(a.row + a.rows, b.row + b.rows) - row, 0), column,
          std::max<int64_t>(std::min(a.column + a.columns, b.column + b.columns) - column, 0)};
}

/// A rectangle of one plane, on its way.
struct Piece {
  const Holding *source, *target;
  size_t plane;
  Block part;
};

/// Where there are several copies of something, the nearest is taken.
std::vector<Piece> pieces_between(const TableData& table, const Holdings& sources, const Holdings& targets,
                                  const MoveOptions& options) {
  std::vector<Piece> pieces;
  for (const Holding& target : targets) {
    const auto distance = [&](const Holding* source) {
      return (source->block.owner != target.block.owner) + (source->process != target.process);
    };
    for (size_t plane = options.first_plane; plane < std::min(options.end_plane, table.planes.size()); ++plane) {
      const bool one_a_row = table.planes[plane].one_a_row;
      std::map<std::pair<int64_t, int64_t>, const Holding*> chosen;
      for (const Holding& source : sources) {
        const Block part = overlap(source.block, target.block);
        if (one_a_row ? part.rows == 0 : part.empty()) continue;
        const Holding*& best = chosen[{part.row, one_a_row ? 0 : part.column}];
        if (!best || distance(&source) < distance(best)) best = &source;
      }
      for (const auto& [corner, source] : chosen)
        pieces.push_back({source, &target, plane, overlap(source->block, target.block)});
    }
  }
  return pieces;
}

struct Rows {
  std::byte* first;
  size_t stride;
  const TableShard* shard = nullptr;

  bool are_on_accelerator() const { return shard && shard->accelerator; }
};

struct Copy {
  Rows from, to;
  int64_t rows;
  size_t row_bytes;
};

void make(const std::vector<Copy>& copies);

/// An accelerator's rows are copied whole, with whatever columns lie between those that are wanted.
void make_through_the_host(const Copy& copy) {
  const auto bytes_of = [&](const Rows& rows) { return (copy.rows - 1) * rows.stride + copy.row_bytes; };
  const auto staged = [&](const Rows& rows, std::optional<Lease>& memory, bool is_needed) -> Rows {
    if (!rows.are_on_accelerator()) return rows;
    memory.emplace(rows.shard->accelerator->place(MemoryKind::host).pool(), bytes_of(rows));
    if (is_needed) rows.shard->transfer(memory->data(), rows.first, memory->bytes());
    return {memory->data(), rows.stride};
  };
  std::optional<Lease> source, target;
  make({{staged(copy.from, source, true), staged(copy.to, target, copy.to.stride > copy.row_bytes), copy.rows,
         copy.row_bytes}});
  if (target) copy.to.shard->transfer(copy.to.first, target->data(), target->bytes());
}

void make(const std::vector<Copy>& copies) {
  std::vector<Copy> tasks;
  for (const auto& [from, to, rows, row_bytes] : copies) {
    if (from.are_on_accelerator() || to.are_on_accelerator()) {
      make_through_the_host({from, to, rows, row_bytes});
      continue;
    }
    const auto step = static_cast<int64_t>(std::max<size_t>(kTaskBytes / row_bytes, 1));
    for (int64_t row = 0; row < rows; row += step)
      tasks.push_back({{from.first + row * from.stride, from.stride},
                       {to.first + row * to.stride, to.stride},
                       std::min(step, rows - row),
                       row_bytes});
  }
  parallel_tasks(std::ssize(tasks), [&](int64_t i) {
    const auto [from, to, rows, row_bytes] = tasks[i];
    if (from.stride == row_bytes && to.stride == row_bytes)
      return void(std::memcpy(to.first, from.first, rows * row_bytes));
    for (int64_t row = 0; row < rows; ++row) {
      // The processor's own prefetcher stops at each small page, and fetches the columns between too.
      cpu::prefetch(from.first + std::min(row + 32, rows - 1) * from.stride, row_bytes);
      std::memcpy(to.first + row * to.stride, from.first + row * from.stride, row_bytes);
    }
  });
}

/// Moves what the pieces have of one run of rows.
class ChunkMover {
 public:
  ChunkMover(const TableData& table, const std::vector<Piece>& pieces, const Block& chunk) : table_(table) {
    for (Piece piece : pieces) {
      const Block rows = overlap(piece.part, chunk);
      std::tie(piece.part.row, piece.part.rows) = std::pair{rows.row, rows.rows};
      if (rows.rows == 0) continue;
      const bool crosses = piece.source->process != kEveryProcess && piece.source->process != piece.target->process;
      any_crosses_ = any_crosses_ || crosses;
      if (crosses && is_here(*piece.source)) sent_.push_back(piece);
      if (is_here(*piece.target)) (crosses ? received_ : local_).push_back(piece);
    }
  }

  void run(const CollectiveCall* joint) const {
    std::vector<Copy> copies;
    for (const Piece& piece : local_) copies.push_back(copy(piece, in(*piece.source, piece), in(*piece.target, piece)));
    make(copies);
    if (!any_crosses_) return;
    const Packed outgoing(*this, sent_, true);
    const Packed incoming(*this, received_, false);
    make(outgoing.copies);
    std::vector<int> everyone(process_count());
    std::iota(everyone.begin(), everyone.end(), 0);
    ProcessGroup& link = joint->link(everyone, 0);
    const CollectiveTimeout patience;
    link.exchange(outgoing.memory->data(), outgoing.extents, incoming.memory->data(), incoming.extents);
    make(incoming.copies);
  }

 private:
  /// Pieces end to end, by the other process, with the copies that fill or empty that.
  struct Packed {
    Packed(const ChunkMover& mover, const std::vector<Piece>& pieces, bool sends) : extents(process_count()) {
      const auto other = [&](const Piece& piece) { return (sends ? piece.target : piece.source)->process; };
      for (const Piece& piece : pieces) extents[other(piece)].bytes += piece.part.rows * mover.row_bytes(piece);
      for (size_t i = 1; i < extents.size(); ++i) extents[i].offset = extents[i - 1].offset + extents[i - 1].bytes;
      memory.emplace(default_device().pool(), extents.back().offset + extents.back().bytes);
      for (std::vector<Extent> next = extents; const Piece& piece : pieces) {
        const Rows packed{memory->data() + next[other(piece)].offset, mover.row_bytes(piece)};
        next[other(piece)].offset += piece.part.rows * packed.stride;
        copies.push_back(sends ? mover.copy(piece, mover.in(*piece.source, piece), packed)
                               : mover.copy(piece, packed, mover.in(*piece.target, piece)));
      }
    }

    std::vector<Extent> extents;
    std::optional<Lease> memory;
    std::vector<Copy> copies;
  };

  size_t row_bytes(const Piece& piece) const { return table_.planes[piece.plane].row_bytes(piece.part); }
  Copy copy(const Piece& piece, Rows from, Rows to) const { return {from, to, piece.part.rows, row_bytes(piece)}; }

  Rows in(const Holding& holding, const Piece& piece) const {
    const Plane& plane = table_.planes[piece.plane];
    const size_t stride = plane.row_bytes(holding.block);
    const size_t within =
        plane.one_a_row ? 0 : plane.elements_for(piece.part.column - holding.block.column) * itemsize(plane.dtype);
    return {holding.shard->plane<std::byte>(piece.plane) + (piece.part.row - holding.block.row) * stride + within,
            stride, holding.shard};
  }

  const TableData& table_;
  std::vector<Piece> local_, sent_, received_;
  bool any_crosses_ = false;
};

bool change_memory(const Holding& a, const Holding& b) {
  return a.shard && b.shard && !a.shard->accelerator != !b.shard->accelerator;
}

/// The holdings for whose block, owner and memory there is none among the others.
Holdings without(Holdings holdings, const Holdings& others) {
  std::erase_if(holdings, [&](const Holding& each) {
    return std::ranges::any_of(
        others, [&](const Holding& other) { return other.block == each.block && !change_memory(other, each); });
  });
  return holdings;
}

void share_unchanged(const TableStore& old, TableStore& next) {
  for (size_t table = 0; table < old.shards.size(); ++table) {
    const std::vector<Block>& before = old.tables.tables[table].blocks;
    for (size_t i = 0; i < next.shards[table].size(); ++i) {
      Block block = next.tables.tables[table].blocks[i];
      const auto same = std::ranges::find_if(before, [&](const Block& other) {
        return other.is_on(old.device) &&
               Block{other.row, other.rows, other.column, other.columns, block.owner} == block;
      });
      if (block.is_on(next.device) && old.accelerator == next.accelerator && same != before.end())
        next.shards[table][i] = old.shards[table][same - before.begin()];
    }
    next.ids[table] = old.ids[table].load();
  }
  next.lookups = old.lookups.load();
  next.samples = old.samples.load();
}

}  // namespace

Holdings holdings_of(const Stores& stores, size_t table) {
  const TablesData& tables = stores.front()->tables;
  const std::vector<Block>& blocks = tables.tables[table].blocks;
  Holdings all;
  for (size_t i = 0; i < blocks.size(); ++i) {
    for (const int64_t device : blocks[i].owner == kEveryDevice ? range(0, tables.devices()) : Shape{blocks[i].owner}) {
      if (blocks[i].empty()) continue;
      const auto store = std::ranges::find(stores, device, &TableStore::device);
      all.push_back({blocks[i], tables.mesh ? tables.mesh->device_ids[device].process : process_index(),
                     store == stores.end() ? nullptr : &(*store)->shards[table][i]});
      all.back().block.owner = device;
    }
  }
  return all;
}

embedding::Moved move_rows(const TableData& table, const Holdings& sources, const Holdings& targets,
                           const MoveOptions& options) {
  const std::vector<Piece> pieces = pieces_between(table, sources, targets, options);
  embedding::Moved moved;
  size_t all_bytes = 0;
  int64_t first = table.config.rows;
  int64_t last = 0;
  for (const Piece& piece : pieces) {
    const auto bytes = static_cast<int64_t>(piece.part.rows * table.planes[piece.plane].row_bytes(piece.part));
    all_bytes += bytes;
    std::tie(first, last) =
        std::pair{std::min(first, piece.part.row), std::max(last, piece.part.row + piece.part.rows)};
    if (piece.source->block.owner != piece.target->block.owner || change_memory(*piece.source, *piece.target))
      (piece.plane < table.first_slot() ? moved.weight_bytes : moved.state_bytes) += bytes;
  }
  if (pieces.empty()) return moved;

  const size_t row_bytes = std::max(table.bytes_of({0, 1, 0, table.config.width}), all_bytes / (last - first));
  const auto step = static_cast<int64_t>(std::max<size_t>(kChunkBytes / row_bytes, 1));
  for (Block chunk{first, step, 0, table.config.width}; chunk.row < last; chunk.row += step) {
    ChunkMover(table, pieces, chunk).run(options.joint);
    for (const Holding& source : options.released) {
      const Block done = overlap(source.block, chunk);
      if (source.shard && done.rows > 0)
        source.shard->release_rows(table, source.block, done.row - source.block.row,
                                   done.row + done.rows - source.block.row);
    }
  }
  return moved;
}

std::pair<Stores, embedding::Moved> relocated(const OpenTables& old, const TablesData& next, bool consumed) {
  const Stores stores = new_stores(next, old.stores[0]->seed, old.stores[0]->steps);
  const std::string what = "reshard " + old.type().text + next.text;
  all_or_none<OutOfMemoryError>(spans_processes(next), what, [&] {
    for (size_t i = 0; i < stores.size(); ++i) share_unchanged(*old.stores[i], *stores[i]);
    allocate_missing(stores);
  });
  std::optional<CollectiveCall> joint;
  if (spans_processes(next)) joint.emplace(digest_of(what));
  if (consumed) old.consume();
  embedding::Moved total;
  for (size_t table = 0; table < next.tables.size(); ++table) {
    const Holdings sources = holdings_of(old.stores, table);
    const Holdings targets = holdings_of(stores, table);
    const auto [weight_bytes, state_bytes] =
        move_rows(next.tables[table], sources, without(targets, sources),
                  {.joint = joint ? &*joint : nullptr, .released = consumed ? without(sources, targets) : Holdings()});
    total.weight_bytes += weight_bytes;
    total.state_bytes += state_bytes;
    for (const auto& store : consumed ? old.stores : Stores()) store->shards[table].clear();
  }
  return {stores, total};
}

}  // namespace ramie::detail
