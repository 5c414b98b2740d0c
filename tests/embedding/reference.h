#pragma once

#include <ramie/embedding.h>
#include <ramie/spmd.h>

#include <random>

#include "support/compare.h"

namespace ramie::testing {

using namespace embedding;
using Bags = EmbeddingBagCollection;
using Tables = std::vector<Table>;

/// So many of the four devices, with some from each process where there are enough.
Mesh mesh_of(int count);
std::vector<Sharding> every_sharding(int devices);
/// With options that make every term of the formulas count, and none at all.
std::vector<std::optional<Optimizer>> every_optimizer();
Plan all_as(const Tables& tables, const Sharding& sharding);

/// Bags of 0 to 4 ids, often repeated, for every feature.
KeyedJagged random_batch(const Tables& tables, int samples, std::mt19937& random, bool weighted = false);

/// The loss of every test: its gradient by an element y at position i of a row is y + sin(i).
Array loss_of(const Array& looked_up);

template <class Collection>
Collection stepped(Collection tables, const KeyedJagged& batch) {
  static const auto step = jit([](const Collection& now, const KeyedJagged& ids) {
    return now.apply_gradients(grad([&](const Collection& own) { return loss_of(own(ids)); })(now));
  });
  return step(std::move(tables), batch);
}

/// The weights and then the slots of each table.
Inputs contents_of(const detail::TableCollection& tables);

/// Pooled tables and their optimisers, one number at a time, in double precision.
class Reference {
 public:
  explicit Reference(const Bags& initial);

  Array look_up(const KeyedJagged& batch) const;
  void step(const KeyedJagged& batch);
  Inputs contents() const;

 private:
  struct Dense {
    Table config;
    std::vector<double> weights;
    std::map<std::string, std::vector<double>> slots;
  };

  /// Calls `use(table, row, factor, sample, first column)` for each id.
  void for_each_id(const KeyedJagged& batch, const auto& use) const;
  void update(Dense& table, int64_t row, std::vector<double> g) const;

  std::vector<Dense> tables_;
  int64_t width_ = 0;
  int64_t steps_ = 0;
};

/// A folder that all the processes of the test see.
class SharedFolder {
 public:
  SharedFolder();
  ~SharedFolder();

  std::filesystem::path path;
};

}  // namespace ramie::testing
