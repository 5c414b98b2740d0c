#include "libs/tabular/text_arrays.h"

#define XXH_STATIC_LINKING_ONLY
#include <xxhash.h>

#include <cstring>

#include "libs/tabular/cells.h"
#include "ramie/ops.h"

namespace ramie::detail::tabular {
namespace {

using std::uint64_t;

Array word(uint64_t value) { return array(std::vector{value}, {}); }
Array column_of(const Array& x) { return expand_dims(x, -1); }
Array places_of(const Texts& texts) { return arange(texts.bytes.shape(1), int32); }
Array is_inside(const Texts& texts) { return places_of(texts) < column_of(texts.lengths); }
Array bytes_at(const Texts& texts, const Array& places) {
  return take_along_axis(texts.bytes, places, {.axis = 1, .out_of_range = OutOfRange::clamp});
}

Array equals(const Texts& texts, std::string_view text) {
  const Array own = texts.bytes[{Slice{}, Slice{0, std::ssize(text)}}];
  return all(own == array(std::vector<std::uint8_t>(text.begin(), text.end())), {1}) &
         (texts.lengths == std::ssize(text));
}

// The rest follows XXH3's specification, for a seed of zero.

/// So many of the secret's bytes, as a number.
uint64_t secret(std::size_t offset, std::size_t bytes = 8) {
  std::array<unsigned char, XXH3_SECRET_DEFAULT_SIZE> all{};
  XXH3_generateSecret_fromSeed(all.data(), 0);
  uint64_t value = 0;
  std::memcpy(&value, &all.at(offset), bytes);
  return value;
}

Array xor_shifted(const Array& x, int bits) { return x ^ x >> bits; }
Array rotated(const Array& x, int bits) { return x << bits | x >> (64 - bits); }
Array avalanche(const Array& x) { return xor_shifted(xor_shifted(x, 37) * word(0x165667919E3779F9), 32); }

/// The two halves of the whole product, joined by xor.
Array folded_product(const Array& a, const Array& b) {
  const Array mask = word(0xffffffff), low_a = a & mask, low_b = b & mask;
  const Array across = (a >> 32) * low_b, middle = (low_a * low_b >> 32) + (across & mask) + low_a * (b >> 32);
  return (a * b) ^ ((a >> 32) * (b >> 32) + (across >> 32) + (middle >> 32));
}

Array hash_of_4_to_8(const Array& first, const Array& last, const Array& length) {
  const Array factor = word(0x9FB21C651E98DF25), x = (last + (first << 32)) ^ word(secret(8) ^ secret(16));
  const Array mixed = (x ^ rotated(x, 49) ^ rotated(x, 24)) * factor;
  return xor_shifted((mixed ^ ((mixed >> 35) + length)) * factor, 28);
}

}  // namespace

Texts Texts::terminated(const Array& rows) {
  return {rows, min(where(rows == 0, arange(rows.shape(1), int32), rows.shape(1)), {1})};
}

Texts Texts::trimmed() const {
  const Array counts = is_inside(*this) & (bytes != int{' '}) & (bytes != int{'\t'});
  const Array end = max(where(counts, places_of(*this) + 1, 0), {1});
  const Array begin = minimum(min(where(counts, places_of(*this), bytes.shape(1)), {1}), end);
  return {bytes_at(*this, places_of(*this) + column_of(begin)), end - begin};
}

Texts Texts::folded() const {
  return {where((bytes >= int{'A'}) & (bytes <= int{'Z'}), bytes + ('a' - 'A'), bytes), lengths};
}

Texts Texts::canonical_category() const {
  const Array place = places_of(*this), is_point = place == column_of(lengths - 2);
  const Array is_digit = (bytes >= int{'0'}) & (bytes <= int{'9'}), is_sign = (bytes == int{'-'}) & (place == 0);
  const Array fits =
      where(is_point, bytes == int{'.'}, where(place == column_of(lengths - 1), bytes == int{'0'}, is_digit | is_sign));
  const Array is_whole = all(fits | ~is_inside(*this), {1}) & (lengths >= 2);
  const Texts lower = folded();
  return {where(column_of(equals(lower, "true") | equals(lower, "false")), lower.bytes, bytes),
          where(is_whole, lengths - 2, lengths)};
}

Array Texts::is_missing() const {
  Array found = lengths == 0;
  for (const std::string_view mark : kMissingMarks) found = found | equals(folded(), mark);
  return found;
}

Array Texts::hashes() const {
  const Array length = astype(lengths, uint64), start = zeros_like(lengths);
  const auto read = [&](const Array& at, int count, bool is_swapped = false) {
    const Array place = arange(count, int32);
    return sum(astype(bytes_at(*this, column_of(at) + place), uint64)
                   << astype(8 * (is_swapped ? 7 - place : place), uint64),
               {1});
  };
  const Array three = read(start, 1) << 16 | read(lengths >> 1, 1) << 24 | read(lengths - 1, 1) | length << 8;
  const Array keyed = where(lengths == 0, word(secret(56) ^ secret(64)), three ^ word(secret(0, 4) ^ secret(4, 4)));
  const Array up_to_3 =
      xor_shifted(xor_shifted(xor_shifted(keyed, 33) * word(0xC2B2AE3D27D4EB4F), 29) * word(0x165667B19E3779F9), 32);

  const uint64_t first_key = secret(24) ^ secret(32);
  const Array low = read(start, 8) ^ word(first_key), high = read(lengths - 8, 8) ^ word(secret(40) ^ secret(48));
  const Array swapped = read(start, 8, true) ^ word(__builtin_bswap64(first_key));
  const Array up_to_16 = avalanche(length + swapped + high + folded_product(low, high));

  const auto mix = [&](const Array& at, std::size_t key) {
    return folded_product(read(at, 8) ^ word(secret(key)), read(at + 8, 8) ^ word(secret(key + 8)));
  };
  Array total = length * word(0x9E3779B185EBCA87);
  for (std::int64_t done = 0; done < bytes.shape(1); done += 32)
    total = total + where(lengths > done, mix(start + done / 2, done) + mix(lengths - done / 2 - 16, done + 16), 0);
  return where(lengths <= 8, where(lengths <= 3, up_to_3, hash_of_4_to_8(read(start, 4), read(lengths - 4, 4), length)),
               where(lengths <= 16, up_to_16, avalanche(total)));
}

Array hashes_of_numbers(const Array& numbers) {
  const Array bits = bitcast(numbers, uint64);
  return hash_of_4_to_8(bits & word(0xffffffff), bits >> 32, word(sizeof(double)));
}

}  // namespace ramie::detail::tabular
