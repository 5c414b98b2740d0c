#include "ramie/embedding/checkpoints.h"

#include <fmt/ranges.h>

#include <deque>

#include "core/tracing/sharded.h"
#include "core/tracing/slots.h"
#include "libs/embedding/config.h"
#include "libs/embedding/manifest.h"
#include "libs/embedding/move.h"
#include "libs/io/checkpoints.h"
#include "libs/io/safetensors.h"

namespace ramie::detail {
namespace {

namespace fs = std::filesystem;

/// A tree's arrays by path, in their two kinds.
struct Parts {
  explicit Parts(const Tree& tree) {
    for (const auto& [path, x] : by_path(tree)) {
      (is_handle(x) ? tables : arrays).emplace(path, x);
      together = together || spans_processes(x);
    }
  }

  NamedArrays tables, arrays;
  bool together = false;  ///< Whether all the processes take part.
};

std::string entry_name(const std::string& path, size_t table, size_t block, const Plane& plane) {
  return fmt::format("{}/{}/{}/{}", path, table, block, plane.name);
}

Type type_of_plane(const Plane& plane, const Block& block) {
  return {plane.dtype, {block.rows, plane.columns_in(block)}};
}
/// The first device writes a block that all have.
int64_t writing_device(const Block& block) { return std::max<int64_t>(block.owner, 0); }

/// Adds the blocks that this process writes, as arrays on their own memory.
Manifest::Collection add_blocks(const std::string& path, const OpenTables& open, bool together, NamedArrays& own) {
  const TablesData& tables = open.type();
  Manifest::Collection saved{open.stores[0]->seed, open.stores[0]->steps, Json::array()};
  for (int64_t device = 0; device < tables.devices(); ++device)
    saved.writers.push_back(spans_processes(tables) ? tables.mesh->device_ids[device].process : 0);
  for (size_t i = 0; i < tables.tables.size(); ++i) {
    const TableData& table = tables.tables[i];
    saved.tables.push_back(to_json(table));
    for (size_t block = 0; block < table.blocks.size(); ++block) {
      const int64_t device = writing_device(table.blocks[block]);
      if (table.blocks[block].empty() || saved.writers[device] != (together ? process_index() : 0)) continue;
      const TableShard shard = (*std::ranges::find(open.stores, device, &TableStore::device))
                                   ->shards[i][block]
                                   .on_host(table, table.blocks[block]);
      for (size_t plane = 0; plane < table.planes.size(); ++plane) {
        const Type type = type_of_plane(table.planes[plane], table.blocks[block]);
        own[entry_name(path, i, block, table.planes[plane])] =
            share_with_host({type.dtype, shard.planes[plane].get(), static_cast<size_t>(type.size())},
                            shard.planes[plane], &type.shape, kNowhere);
      }
    }
  }
  return saved;
}

/// The tables of one collection, as they were saved.
class SavedTables {
 public:
  SavedTables(const fs::path& folder, const Manifest& manifest, const std::string& path)
      : folder_(folder), manifest_(manifest), path_(path), saved_(manifest.collections.at(path)) {}

  Stores load(const TablesData& like, const embedding::LoadOptions& options) {
    const bool mapped = options.mapped;
    const bool is_partial = options.partial && !mapped;
    if (saved_.tables.size() != like.tables.size() && !is_partial)
      refuse(fmt::format("it has {} tables, and the tree {}", saved_.tables.size(), like.tables.size()));
    embedding::Plan same_blocks;
    std::map<size_t, std::pair<size_t, TableData>> stored;
    for (const TableData& table : like.tables) {
      if (is_partial && named(table.config.name) == saved_.tables.end()) continue;
      const auto found = stored.emplace(&table - like.tables.data(), find(table, options.grow && !mapped)).first;
      embedding::Sharding sharding = found->second.second.sharding;
      for (int64_t& device : sharding.devices) device %= like.devices();
      same_blocks.emplace(table.config.name, sharding);
    }
    const Stores stores =
        new_stores(mapped ? with_plan(like, same_blocks, MemoryKind::host) : like, saved_.seed, saved_.steps);
    if (!mapped) allocate_missing(stores);
    for (const auto& [i, found] : stored) {
      const auto& [position, table] = found;
      mapped ? map(position, table, stores, i) : copy(position, table, stores, i);
    }
    return stores;
  }

 private:
  [[noreturn]] void refuse(const std::string& cause) const {
    fail<io::FileError>("cannot load {} from {}: {}", path_, folder_.string(), cause);
  }

  Json::const_iterator named(const std::string& name) const {
    return std::ranges::find_if(saved_.tables,
                                [&](const Json& table) { return table.contains("name") && table["name"] == name; });
  }

  /// Its position there, and its blocks.
  std::pair<size_t, TableData> find(const TableData& wanted, bool may_grow) const try {
    const std::string& name = wanted.config.name;
    const auto found = named(name);
    if (found == saved_.tables.end()) refuse(fmt::format(R"(it has no table "{}")", name));
    embedding::Table config = wanted.config;
    if (may_grow && !wanted.takes_any_id()) config.rows = std::clamp<int64_t>(found->at("rows"), 1, config.rows);
    Json expected = to_json(wanted);
    expected["rows"] = config.rows;
    for (const char* key : {"rows", "width", "dtype", "hash"}) {
      if (found->at(key) != expected[key])
        refuse(fmt::format(R"(the {} of "{}" is {:.40} there, but {} in the tree)", key, name, found->at(key).dump(),
                           expected[key].dump()));
    }
    // A table with no state can take just the weights.
    if (wanted.end_of_slots() > wanted.first_slot() && found->at("optimizer") != expected["optimizer"])
      refuse(fmt::format(R"("{}" has the state of {:.40} there, but needs that of {})", name,
                         found->at("optimizer").dump(), expected["optimizer"].dump()));
    const Shape hosts(std::max<size_t>(saved_.writers.size(), 1), 0);
    return {found - saved_.tables.begin(), TableData(config, resolved(sharding_from(found->at("plan")), name, hosts))};
  } catch (const Json::exception& error) {
    refuse(fmt::format("its manifest is damaged: {}", error.what()));
  }

  TableShard shard(size_t position, const TableData& table, size_t index) {
    const Block& block = table.blocks[index];
    if (saved_.writers.empty()) refuse("its manifest has no devices");
    const int64_t writer = saved_.writers[writing_device(block)];
    SafetensorsFile& file = files_.try_emplace(writer, manifest_.file(folder_, writer)).first->second;
    TableShard made{.is_mapped = true};
    for (const Plane& plane : table.planes) {
      const std::string name = entry_name(path_, position, index, plane);
      if (!file.entries().contains(name) || file.entries().at(name).type != type_of_plane(plane, block))
        file.file().refuse("it lacks {} of {}", name, to_string(type_of_plane(plane, block)));
      made.planes.push_back(file.map(name));
    }
    return made;
  }

  void map(size_t position, const TableData& table, const Stores& stores, size_t target) {
    for (const auto& store : stores) {
      for (size_t block = 0; block < table.blocks.size(); ++block) {
        if (store->tables.tables[target].blocks[block].is_on(store->device))
          store->shards[target][block] = shard(position, table, block);
      }
    }
  }

  /// Only the blocks with rows that this process needs are read.
  void copy(size_t position, const TableData& table, const Stores& stores, size_t target) {
    Holdings targets = holdings_of(stores, target);
    std::erase_if(targets, [](const Holding& each) { return !each.shard; });
    std::vector<TableShard> shards(table.blocks.size());
    Holdings sources;
    for (size_t i = 0; i < table.blocks.size(); ++i) {
      const Block& block = table.blocks[i];
      const auto needs_it = [&](const Holding& each) {
        return each.block.row < block.row + block.rows && block.row < each.block.row + each.block.rows;
      };
      if (!block.empty() && std::ranges::any_of(targets, needs_it))
        sources.push_back({block, kEveryProcess, &(shards[i] = shard(position, table, i))});
    }
    move_rows(table, sources, targets, {});
  }

  const fs::path& folder_;
  const Manifest& manifest_;
  const std::string& path_;
  const Manifest::Collection& saved_;
  std::map<int64_t, SafetensorsFile> files_;  ///< By their writers.
};

}  // namespace

void save_with_tables(const fs::path& folder, const Tree& tree, const io::Metadata& metadata, SourceLocation where) {
  const Scope scope("embedding::save", where);
  require_something_to_save(tree);
  const Parts parts(tree);
  const bool is_first = !parts.together || process_index() == 0;
  const auto together = [&](std::string_view what, FunctionRef<void()> work) {
    all_or_none<io::FileError>(parts.together, what, work);
  };
  Manifest manifest{new_generation(), metadata};
  if (parts.together) manifest.generation = CollectiveCall(digest_of("save tables")).gather(manifest.generation)[0];
  std::optional<Descriptor> turn;
  together("begin", [&] {
    if (std::error_code error; fs::create_directories(folder, error), error)
      fail<io::FileError>("cannot save {}: {}", folder.string(), error.message());
    if (is_first) turn = lock_folder(folder);  // Or another save's commit would remove this one's files.
  });
  together("write", [&] {
    std::deque<OpenTables> open;
    NamedArrays own;
    for (const auto& [path, handle] : parts.tables) {
      if (std::ranges::any_of(open, [&, &x = handle](const OpenTables& other) { return other.holds(x); }))
        fail("the tables at {} are in the tree twice", path);
      manifest.collections[path] = add_blocks(path, open.emplace_back(handle), parts.together, own);
    }
    save_safetensors(manifest.file(folder, parts.together ? process_index() : 0), own, {},
                     [](const Array& x) { return read(x); });
  });
  together("see", [&] {
    for (int process = 0; process < process_count() && parts.together; ++process) {
      if (std::error_code ignored; !fs::exists(manifest.file(folder, process), ignored))
        fail<io::FileError>(
            "cannot save {}: process {} does not see what process {} wrote there; use a folder that all share",
            folder.string(), process_index(), process);
    }
  });
  const bool arrays_are_shared = Parts(flatten(parts.arrays)).together;
  together("arrays", [&] {
    if (is_first || arrays_are_shared) save(manifest.file(folder, -1), flatten(parts.arrays), {}, where);
  });
  together("commit", [&] {
    if (is_first) manifest.commit(folder, turn.has_value());
  });
}

Tree load_with_tables(const fs::path& folder, Tree like, const embedding::LoadOptions& options, SourceLocation where) {
  const Scope scope("embedding::load", where);
  const Parts parts(like);
  NamedArrays loaded;
  std::string generation;
  const auto load_from = [&](const Manifest& manifest) {
    generation = manifest.generation;
    if (names_in(manifest.collections) != names_in(parts.tables))
      fail<io::FileError>("cannot load {}: it has tables at {}, but the tree at {}", folder.string(),
                          names_in(manifest.collections), names_in(parts.tables));
    loaded = unflatten<NamedArrays>(load_tree(manifest.file(folder, -1), flatten(parts.arrays), where));
    for (const auto& [path, handle] : parts.tables)
      loaded[path] = handle_to(SavedTables(folder, manifest, path).load(tables_of(handle), options));
  };
  // A save may come between the reading of one process and that of another.
  for (std::vector<std::string> before;;) {
    all_or_none<io::FileError>(parts.together, "load tables", [&] { Manifest::with_latest(folder, load_from); });
    if (!parts.together) break;
    const std::vector<std::string> each = CollectiveCall(digest_of("loaded")).gather(generation);
    if (std::ranges::count(each, generation) == process_count()) break;
    if (std::exchange(before, each) == each)
      fail<io::FileError>("cannot load {}: the processes see different checkpoints there", folder.string());
  }
  std::ranges::transform(like.structure.paths(), like.leaves.begin(),
                         [&](const std::string& path) { return loaded.at(path); });
  return like;
}

}  // namespace ramie::detail

ramie::io::Metadata ramie::embedding::load_metadata(const std::filesystem::path& folder, SourceLocation where) {
  const detail::Scope scope("embedding::load_metadata", where);
  return detail::Manifest::read(folder).metadata;
}

ramie::NamedArrays ramie::embedding::load_arrays(const std::filesystem::path& folder, SourceLocation where) {
  const detail::Scope scope("embedding::load_arrays", where);
  NamedArrays arrays;
  detail::Manifest::with_latest(
      folder, [&](const detail::Manifest& manifest) { arrays = io::load_arrays(manifest.file(folder, -1), where); });
  return arrays;
}
