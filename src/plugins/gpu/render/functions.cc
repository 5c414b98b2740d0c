#include "plugins/gpu/render/dialect.h"

// Conversions of halves, and the hashes that stochastic rounding takes its bits from.

namespace ramie::detail::gpu {
namespace {

struct Definition {
  std::string_view name, text;
};

/// Each comes before those that it calls.
constexpr Definition kFunctions[] = {
    {"split_mix", R"(
ulong split_mix(ulong key, ulong x) {
  x = key + (x + 1) * 0x9e3779b97f4a7c15UL;
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9UL;
  x = (x ^ x >> 27) * 0x94d049bb133111ebUL;
  return x ^ x >> 31;
})"},
    {"column_bits", R"(
uint column_bits(ulong row_key, uint column) {
  uint x = (uint)row_key + column * 0x9e3779b9U;
  x = (x ^ x >> 16) * 0x85ebca6bU + (uint)(row_key >> 32);
  x = (x ^ x >> 13) * 0xc2b2ae35U;
  return x ^ x >> 16;
})"},
    {"stochastic_bf16", R"(
ushort stochastic_bf16(float x, uint random) { return isnan(x) ? 0x7fc0 : (as_uint(x) + (random >> 16)) >> 16; })"},
    {"stochastic_f16", R"(
ushort stochastic_f16(float x, uint random) {
  const uint magnitude = as_uint(fabs(x));
  const uint exact = magnitude < 0x38800000U ? (uint)(fabs(x) * 0x1p37f) : magnitude - 0x38000000U;
  return (isnan(x) ? 0x7e00U : min((exact + (random >> 19)) >> 13, 0x7c00U)) | (as_uint(x) >> 16 & 0x8000U);
})"},
    {"from_f16", R"(
float from_f16(ushort bits) {
  const uint exponent = bits >> 10 & 31, fraction = bits & 1023;
  const float magnitude = exponent == 0 ? fraction * 0x1p-24f : as_float((exponent == 31 ? 255 : exponent + 112) << 23 | fraction << 13);
  return as_float(as_uint(magnitude) | (uint)(bits & 0x8000) << 16);
})"},
    {"to_f16", R"(
ushort to_f16(float x) {
  const uint bits = as_uint(fabs(x));
  const uint normal = min((bits - 0x38000000 + 0xfff + (bits >> 13 & 1)) >> 13, 0x7c00U);
  return (isnan(x) ? 0x7e00 : bits < 0x38800000 ? (uint)rint(fabs(x) * 0x1p24f) : normal) | (as_uint(x) >> 16 & 0x8000);
})"},
    {"from_bf16", R"(
float from_bf16(ushort bits) { return as_float((uint)bits << 16); })"},
    {"to_bf16", R"(
ushort to_bf16(float x) { return isnan(x) ? 0x7fc0 : (as_uint(x) + 0x7fff + (as_uint(x) >> 16 & 1)) >> 16; })"},
};

}  // namespace

std::string helpers_for(std::string_view source) {
  std::string needed;
  for (const auto& [name, text] : kFunctions) {
    const std::string call = std::string(name) + "(";
    if (source.find(call) != std::string_view::npos || needed.find(call) != std::string::npos) needed.insert(0, text);
  }
  return needed + "\n";
}

}  // namespace ramie::detail::gpu
