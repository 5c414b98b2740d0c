#include "shuffle.h"

#include <unistd.h>

#include <filesystem>

namespace ramie::app {
namespace {

constexpr size_t kShuffledRows = 1 << 18;
constexpr size_t kShuffledBytes = 128 << 20;

void require_sound(const std::fstream& file) {
  if (!file) {
    refuse(Exit::failure, "a log that is sorted by its label needs room for a copy in {}; set TMPDIR to another folder",
           std::filesystem::temp_directory_path().string());
  }
}

}  // namespace

void Shuffler::add(Record& record) {
  bytes_ += record.text.size();
  held_.push_back(std::move(record));
  while (held_.size() > kShuffledRows || bytes_ > kShuffledBytes) give();
}

void Shuffler::finish() {
  while (!held_.empty()) give();
}

void Shuffler::give() {
  std::swap(held_[random_() % held_.size()], held_.back());
  bytes_ -= held_.back().text.size();
  take_(held_.back());
  held_.pop_back();
}

Interleaver::Interleaver() {
  for (Pile& pile : piles_) {
    std::string path = std::filesystem::temp_directory_path() / "ramie-XXXXXX";
    close(mkstemp(path.data()));
    pile.file.open(path, std::ios::in | std::ios::out | std::ios::binary);
    unlink(path.c_str());
    require_sound(pile.file);
  }
}

void Interleaver::add(const Record& record, bool is_positive) {
  Pile& pile = piles_[is_positive];
  pile.file << record.file << ' ' << record.line << ' ' << record.ordinal << ' ' << record.text << '\0';
  require_sound(pile.file);
  ++pile.rows;
}

void Interleaver::finish(TakeRecord take) {
  for (Pile& pile : piles_) pile.file.seekg(0);
  const auto share_after_next = [](const Pile& pile) {
    return static_cast<double>(pile.given + 1) / static_cast<double>(pile.rows);
  };
  for (int64_t left = piles_[0].rows + piles_[1].rows; left > 0; --left) {
    Pile& pile = *std::ranges::min_element(piles_, {}, share_after_next);
    Record record;
    std::getline((pile.file >> record.file >> record.line >> record.ordinal).ignore(), record.text, '\0');
    require_sound(pile.file);
    ++pile.given;
    take(record);
  }
}

}  // namespace ramie::app
