#include <fmt/ranges.h>

#include <numeric>

#include "libs/embedding/config.h"

// The tables are placed in turn, the heaviest first, and then each again given all the others.

namespace ramie::embedding {

using namespace detail;

namespace {

// In seconds, and only roughly: it is their ratios that decide.
constexpr double kForAnId = 30e-9;     // Routing, sorting and a cache miss.
constexpr double kForAByte = 0.15e-9;  // Of a row that is read or updated.
constexpr double kForAByteSent = 0.2e-9;
constexpr int kRounds = 3;

struct Load {
  int64_t device;
  int64_t bytes;
  double seconds;
};

struct Choice {
  Sharding sharding;
  std::vector<Load> loads;
  double seconds = 0;  ///< Of all devices.
};

class Planner {
 public:
  Planner(const std::vector<Table>& tables, const PlannerOptions& options)
      : tables_(tables), options_(options), memory_(options.memory.value_or(INT64_MAX)) {
    for (int64_t device = 0; device < options.devices; ++device)
      hosts_.push_back(device / options.devices_per_host.value_or(options.devices));
    for (const Table& table : tables) alone_.push_back(choice(table, TableWise()));
  }

  /// Nothing if some table finds no room. The fixed tables go first, and then by time or `by_size`.
  std::optional<Proposal> run(bool by_size) {
    bytes_.assign(options_.devices, 0);
    seconds_.assign(options_.devices, 0);
    std::vector<Choice> chosen(tables_.size());
    Shape order = range(0, std::ssize(tables_));
    std::ranges::sort(order, {}, [&](int64_t i) {
      return std::tuple(!options_.fixed.contains(tables_[i].name),
                        by_size ? -static_cast<double>(alone_[i].loads[0].bytes) : -alone_[i].seconds, i);
    });
    unplaced_ = std::accumulate(alone_.begin(), alone_.end(), 0.0,
                                [](double sum, const Choice& each) { return sum + each.seconds; });
    for (int round = 0; round < kRounds; ++round) {
      for (const int64_t i : order) {
        if (round == 0) unplaced_ -= alone_[i].seconds;
        add(chosen[i], -1);
        std::optional<Choice> best =
            best_choice(tables_[i], round > 0 ? std::optional(chosen[i]) : std::nullopt, by_size && round == 0);
        if (!best) return {};
        add(chosen[i] = *std::move(best), 1);
      }
    }
    Proposal proposal{{}, bytes_, seconds_};
    for (size_t i = 0; i < tables_.size(); ++i) proposal.plan.emplace(tables_[i].name, chosen[i].sharding);
    return proposal;
  }

  int64_t least_bytes() const {
    return std::accumulate(alone_.begin(), alone_.end(), int64_t{0},
                           [](int64_t sum, const Choice& each) { return sum + each.loads[0].bytes; });
  }

 private:
  void add(const Choice& choice, int sign) {
    for (const Load& load : choice.loads)
      bytes_[load.device] += sign * load.bytes, seconds_[load.device] += sign * load.seconds;
  }

  Choice choice(const Table& config, const Sharding& sharding) const {
    const TableData table(config, resolved(sharding, config.name, hosts_));
    const auto length = options_.bag_lengths.find(config.name);
    const double bags = static_cast<double>(options_.batch_size) * static_cast<double>(config.features.size());
    const double ids = bags * (length == options_.bag_lengths.end() ? 1 : length->second);
    const auto devices = static_cast<double>(options_.devices);
    Choice made{table.sharding};
    for (const Block& block : table.blocks) {
      if (block.empty()) continue;
      const bool is_copied = block.owner == kEveryDevice;
      const double own_ids = ids * static_cast<double>(block.rows) / static_cast<double>(config.rows);
      const double row_bytes = static_cast<double>(table.bytes_of(block)) / static_cast<double>(block.rows);
      const double forward =
          own_ids * (kForAnId / 2 + kForAByte * static_cast<double>(table.planes[0].row_bytes(block)));
      const double backward = config.optimizer ? own_ids * (kForAnId / 2 + 2 * kForAByte * row_bytes) : 0;
      // One way, a bag that has any of its ids here sends those and a vector.
      const double sent = kForAByteSent * (1 - 1 / devices) *
                          (4 * own_ids + 4 * std::min(bags, own_ids) * static_cast<double>(block.columns));
      const double seconds =
          is_copied ? forward / devices + backward + (config.optimizer ? sent : 0) : forward + backward + 2 * sent;
      for (const int64_t device : is_copied ? range(0, options_.devices) : Shape{block.owner}) {
        made.loads.push_back({device, static_cast<int64_t>(table.bytes_of(block)), seconds});
        made.seconds += seconds;
      }
    }
    return made;
  }

  /// Each kind, on the devices that are idlest and on those that are emptiest.
  std::vector<Sharding> candidates(const Table& table) const {
    if (const auto fixed = options_.fixed.find(table.name); fixed != options_.fixed.end()) return {fixed->second};
    Shape idlest = range(0, options_.devices);
    Shape emptiest = idlest;
    std::ranges::sort(idlest, {}, [&](int64_t i) { return std::tuple(seconds_[i], bytes_[i], i); });
    std::ranges::sort(emptiest, {}, [&](int64_t i) { return std::tuple(bytes_[i], seconds_[i], i); });
    std::vector<Sharding> all;
    for (const Shape* best : {&idlest, &emptiest}) {
      all.insert(all.end(), {TableWise(best->front()), TableRowWise(hosts_[best->front()])});
      for (int64_t count = 2; count < options_.devices; count *= 4)
        all.insert(all.end(), {RowWise(head(*best, count)), ColumnWise(head(*best, count))});
    }
    all.insert(all.end(), {RowWise(), ColumnWise(), Grid(), DataParallel()});
    const auto allowed = options_.allowed.find(table.name);
    std::erase_if(all, [&](const Sharding& each) {
      if (allowed != options_.allowed.end()) return std::ranges::count(allowed->second, each.kind) == 0;
      return each.kind == Sharding::Kind::table_row_wise && hosts_.back() == 0;
    });
    return all;
  }

  /// A table is split only if that brings the slowest device nearer to what an even share of all the work would take.
  std::optional<Choice> best_choice(const Table& table, std::optional<Choice> best, bool by_size) {
    const double total = std::accumulate(seconds_.begin(), seconds_.end(), std::max(unplaced_, 0.0));
    const auto score = [&](const Choice& each) {
      add(each, 1);
      const auto fullest = static_cast<double>(std::ranges::max(bytes_));
      const bool fits = std::ranges::max(bytes_) <= memory_;
      const double slowest =
          std::max(std::ranges::max(seconds_), (total + each.seconds) / static_cast<double>(options_.devices));
      add(each, -1);
      // Rounded, so that the last bits of a sum decide nothing.
      return std::tuple(!fits, by_size ? fullest : 0, static_cast<float>(slowest), static_cast<float>(each.seconds));
    };
    auto least = best ? score(*best) : std::tuple(true, 0.0, 0.0f, 0.0f);
    for (const Sharding& sharding : candidates(table)) {
      Choice each = choice(table, sharding);
      if (const auto own = score(each); own < least) std::tie(least, best) = std::pair{own, std::move(each)};
    }
    return best;
  }

  const std::vector<Table>& tables_;
  const PlannerOptions& options_;
  int64_t memory_;
  Shape hosts_;
  std::vector<Choice> alone_;  ///< Each table on one device.
  double unplaced_ = 0;        ///< The seconds of those not yet placed.
  std::vector<int64_t> bytes_;
  std::vector<double> seconds_;
};

void check_options(const std::vector<Table>& tables, const PlannerOptions& options) {
  constexpr int64_t kMostDevices = 1 << 16;
  if (options.devices < 1 || options.devices > kMostDevices || options.batch_size < 1 ||
      options.devices_per_host.value_or(1) < 1)
    fail("needs 1 to {} devices, at least one on a host, and at least one sample", kMostDevices);
  require_known_names(tables,
                      concat(names_in(options.bag_lengths), names_in(options.allowed), names_in(options.fixed)));
  for (const auto& [name, length] : options.bag_lengths) {
    if (!(length >= 0 && length < INFINITY)) fail(R"(the bags of "{}" cannot have a length of {})", name, length);
  }
  for (const auto& [name, kinds] : options.allowed) {
    if (kinds.empty()) fail(R"(no sharding is allowed for "{}")", name);
  }
}

}  // namespace

Proposal propose(const std::vector<Table>& tables, const PlannerOptions& options, SourceLocation where) {
  const Scope scope("embedding::propose", where);
  std::vector<Table> checked = tables;
  check_tables(checked);
  check_options(checked, options);
  Planner planner(checked, options);
  for (const bool by_size : {false, true}) {
    if (std::optional<Proposal> proposal = planner.run(by_size)) return *std::move(proposal);
  }
  fail<OutOfMemoryError>(
      "no plan fits: the tables and their state need at least {} bytes, and {} devices have {} each, {:.0f} in all",
      planner.least_bytes(), options.devices, *options.memory,
      static_cast<double>(options.devices) * static_cast<double>(*options.memory));
}

std::string to_string(const Proposal& proposal) {
  size_t width = 0;
  for (const auto& entry : proposal.plan) width = std::max(width, entry.first.size());
  std::string text;
  for (const auto& [name, sharding] : proposal.plan) {
    text += fmt::format("{:{}}  {}", name, width, name_of(sharding.kind));
    if (sharding.kind == Sharding::Kind::grid) text += fmt::format(" of {} columns", sharding.columns);
    text += sharding.devices.empty() ? "\n" : fmt::format(" on {}\n", fmt::join(sharding.devices, ", "));
  }
  for (size_t i = 0; i < proposal.bytes.size(); ++i)
    text += fmt::format("device {}: {:.1f} MB, about {:.2f} ms a step\n", i,
                        static_cast<double>(proposal.bytes[i]) / 1e6, 1e3 * std::max(proposal.seconds[i], 0.0));
  return text;
}

}  // namespace ramie::embedding
