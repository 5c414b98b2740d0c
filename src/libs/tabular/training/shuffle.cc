#include "libs/tabular/training/shuffle.h"

namespace ramie::detail::tabular {

void Interleaver::add(const Example& example, bool is_positive) {
  Pile& pile = piles_[is_positive];
  const size_t size = example.size();
  require_room(std::fwrite(&size, sizeof size, 1, pile.file.get()) == 1 &&
               (size == 0 || std::fwrite(example.data(), sizeof example[0], size, pile.file.get()) == size));
  ++pile.rows;
}

void Interleaver::finish(FunctionRef<void(Example)> take) {
  for (const Pile& pile : piles_) require_room(std::fseek(pile.file.get(), 0, SEEK_SET) == 0);
  const auto share_after_next = [](const Pile& pile) {
    return static_cast<double>(pile.given + 1) / static_cast<double>(pile.rows);
  };
  for (int64_t left = piles_[0].rows + piles_[1].rows; left > 0; --left) {
    Pile& pile = *std::ranges::min_element(piles_, {}, share_after_next);
    size_t size = 0;
    require_room(std::fread(&size, sizeof size, 1, pile.file.get()) == 1);
    Example example(size);
    require_room(size == 0 || std::fread(example.data(), sizeof example[0], size, pile.file.get()) == size);
    ++pile.given;
    take(std::move(example));
  }
}

}  // namespace ramie::detail::tabular
