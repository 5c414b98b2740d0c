#include "libs/tabular/scoring/recommend.h"

#include <fmt/ranges.h>

#include <unordered_set>

#include "libs/tabular/scoring/row_writer.h"

namespace ramie::detail::tabular {
namespace {

Model two_tower_model(const std::filesystem::path& folder) {
  Model model = load_model(folder);
  if (!model.schema.is_two_tower())
    refuse<OptionError>("{} predicts labels; to recommend, train one with --model two-tower, --user and --item",
                        folder.string());
  return model;
}

/// Calls `take(hash, text)` for each distinct value of a column, in order.
void for_each_id(const Schema& schema, const Column& column, const Logs& logs, const Listener& listener,
                 FunctionRef<void(std::uint64_t, std::string_view)> take) {
  Log log(reading_for(schema, logs, listener));
  log.choose({column.name});
  ParsedColumn cells;
  std::unordered_set<std::uint64_t> seen;
  log.for_each([&](Chunk& chunk) {
    cells.parse(column, chunk, 0);
    log.skip_faults(chunk);
    chunk.for_each_sound([&](size_t row) {
      for (size_t i = 0; const std::uint64_t hash : cells.values(row)) {
        if (const std::string_view text = cells.texts(row)[i++]; seen.insert(hash).second) take(hash, text);
      }
    });
  });
  log.report_skipped();
}

}  // namespace

int64_t add_wishes(Log& log, const Schema& schema, const Extras& extras, const Holdout& wanted, bool reports_faults,
                   Wishes& wishes) {
  Reader reader(schema, extras);
  int64_t rows = 0;
  log.for_each([&](Chunk& chunk) {
    reader.read(chunk);
    if (reports_faults) log.skip_faults(chunk);
    chunk.for_each_sound([&](size_t row) {
      const std::optional<Event> event = reader.event(chunk, row);
      if (event && event->outcome > 0 && wanted.has(chunk, row, reader) == true)
        wishes[event->user].push_back(event->item), ++rows;
    });
  });
  return rows;
}

Evaluation evaluate_towers(const Model& model, const Logs& logs, const RankOptions& options, const Listener& listener) {
  // The other columns need not be there.
  Schema ids = model.schema;
  ids.columns = {ids.columns[ids.position_of(ids.user)], ids.columns[ids.position_of(ids.item)]};
  ids.history_from.clear();
  Log log(reading_for(ids, logs, listener));
  log.choose(names_of(ids, {true}));
  Wishes wishes;
  const int64_t rows = add_wishes(log, ids, {true}, {.share = 1}, true, wishes);
  log.report_skipped();
  const ItemIndex index(model.schema.arrays);
  const ItemIndex::Quality own = index.measure(wishes, options), popular = index.measure(wishes, options, true);
  if (own.users == 0)
    refuse<InputError>("{} has no positive row of an item that is new to its user; --keep-seen counts the others",
                       log.name());
  return {rows,
          {{"",
            {{"users", own.users},
             {"k", options.k},
             {"recall", own.recall},
             {"ndcg", own.ndcg},
             {"popular_recall", popular.recall},
             {"popular_ndcg", popular.ndcg}}}}};
}

struct Towers {
  explicit Towers(const std::filesystem::path& folder) : model(two_tower_model(folder)), index(model.schema.arrays) {}

  Model model;
  ItemIndex index;
};

}  // namespace ramie::detail::tabular

namespace ramie::tabular {

using namespace detail::tabular;

void write_recommendations(const std::filesystem::path& model, const Logs& users, const RankOptions& options,
                           const Output& output, const Listener& listener) {
  const Towers towers(model);
  const Schema& schema = towers.model.schema;
  std::vector<std::uint64_t> hashes;
  std::vector<std::string> names;
  const auto add = [&](std::uint64_t hash, std::string_view name) { hashes.push_back(hash), names.emplace_back(name); };
  if (has_any(users)) for_each_id(schema, {schema.user}, users, listener, add);
  for (size_t i = 0; i < towers.index.users.size() && !has_any(users); ++i)
    add(hash_of(towers.index.users[i]), towers.index.users[i]);
  if (const auto others =
          std::ranges::count_if(hashes, [&](std::uint64_t hash) { return !towers.index.users.find(hash); }))
    warn(listener, "{} of the {} users are new, and get the items that are popular of late", others, hashes.size());
  RowWriter writer(output, {schema.user, "rank", schema.item, "score"});
  towers.index.rank(hashes, options, false, [&](size_t i, std::span<const ItemIndex::Scored> best) {
    for (float rank = 0; const auto [score, item] : best) {
      writer.text(names[i]);
      writer.number(++rank);
      writer.text(towers.index.items[item]);
      writer.number(score);
    }
  });
}

void write_embeddings(const std::filesystem::path& folder, const std::string& column, const Logs& ids,
                      const Output& output, const Listener& listener) {
  const Model model = load_model(folder);
  const Schema& schema = model.schema;
  const std::vector<std::string> names = names_of({schema.columns}, {});
  const std::optional<size_t> position = find_name(names, column.empty() ? schema.item : column);
  if (!position) refuse<OptionError>("say with --column which of the model's columns: {:.500}", fmt::to_string(names));
  const Column& own = schema.columns[*position];
  const bool is_of_tower = schema.is_two_tower() && (own.name == schema.user || own.name == schema.item);
  if (own.role != Column::Role::category && own.role != Column::Role::bag)
    refuse<OptionError>("the column {} has no ids", in_quotes(own.name));
  if (!is_of_tower && !has_any(ids))
    refuse<OptionError>("the model has only hashes of the ids of {}; give a log that has them", in_quotes(own.name));

  const std::optional<ItemIndex> index = is_of_tower ? std::optional(ItemIndex(schema.arrays)) : std::nullopt;
  const Names* known = !index ? nullptr : own.is_of_user ? &index->users : &index->items;
  const Array vectors = !index           ? model.network.tables().weights(folded(own.name))
                        : own.is_of_user ? index->user_vectors
                                         : index->item_vectors;
  std::vector<std::string> header = {own.name};
  while (std::ssize(header) <= vectors.shape(1)) header.push_back(fmt::format("dim_{}", header.size() - 1));
  RowWriter writer(output, header);
  int64_t others = 0;
  const auto write = [&](std::uint64_t hash, std::string_view text) {
    const std::optional<size_t> row = known ? known->find(hash) : own.find(hash, text);
    if (!row) return void(++others);
    writer.text(text);
    for (const float element :
         vectors.span<float>().subspan((*row + (known ? 0 : own.first_value())) * vectors.shape(1), vectors.shape(1)))
      writer.number(element);
  };
  if (has_any(ids)) for_each_id(schema, {own.name, own.role, own.separator}, ids, listener, write);
  for (size_t i = 0; known && !has_any(ids) && i < known->size(); ++i) write(hash_of((*known)[i]), (*known)[i]);
  if (others > 0) warn(listener, "left out {} ids that have no vector of their own", others);
}

Recommender::Recommender(const std::filesystem::path& folder) : towers_(std::make_shared<Towers>(folder)) {}

void Recommender::save(const std::filesystem::path& folder) const {
  save_model(folder, towers_->model.schema, towers_->model.network);
}

std::vector<std::vector<Recommendation>> Recommender::recommend(std::span<const std::string> users,
                                                                const RankOptions& options) const {
  std::vector<std::uint64_t> hashes;
  for (const std::string& user : users) hashes.push_back(hash_of(trimmed(user)));
  std::vector<std::vector<Recommendation>> all(users.size());
  towers_->index.rank(hashes, options, false, [&](size_t i, std::span<const ItemIndex::Scored> best) {
    for (const auto [score, item] : best) all[i].push_back({std::string(towers_->index.items[item]), score});
  });
  return all;
}

}  // namespace ramie::tabular
