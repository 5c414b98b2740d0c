#include "backends/gpu/render/dialect.h"

// The device's twins of functions in the CPU's kernels, which explain them. `wide` is the widest float that it has.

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
    {"next_half", R"(
ushort next_half(ushort bits, float x, float toward) {
  if (isnan(x) || isnan(toward)) return 0x7fff;
  if (x == 0) return (as_uint(toward) >> 16 & 0x8000) | (toward != 0);
  return x == toward ? bits : (x < toward) == (x > 0) ? bits + 1 : bits - 1;
})"},
    {"wrapping_power", R"(
ulong wrapping_power(ulong base, ulong exponent) {
  ulong result = 1;
  for (; exponent != 0; exponent /= 2, base *= base) result *= exponent % 2 == 1 ? base : 1;
  return result;
})"},
    {"threefry", R"(
ulong threefry(ulong key, ulong counter) {
  const uint schedule[3] = {(uint)(key >> 32), (uint)key, (uint)(key >> 32) ^ (uint)key ^ 0x1BD11BDA};
  const uint rotations[8] = {13, 15, 26, 6, 17, 29, 16, 24};
  uint high = (uint)(counter >> 32) + schedule[0], low = (uint)counter + schedule[1];
#pragma unroll
  for (uint group = 1; group <= 5; ++group) {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      high += low;
      const uint turn = rotations[(group - 1) % 2 * 4 + i];
      low = (low << turn | low >> (32 - turn)) ^ high;
    }
    high += schedule[group % 3];
    low += schedule[(group + 1) % 3] + group;
  }
  return (ulong)high << 32 | low;
})"},
    {"erf_inverse_of_float", R"(
float erf_inverse_of_float(float x) { return erf_inverse(fabs(x) < 0.5f ? (wide)x : copysign(sqrt((wide)(x * x)), (wide)x)); })"},
    {"erf_inverse", R"(
wide erf_inverse(wide x) {
  const wide magnitude = fabs(x);
  if (!(magnitude < 1)) return magnitude == 1 ? x * INFINITY : NAN;
  wide y = magnitude < 0.1f ? magnitude : sqrt(-0.8f * log1p(-magnitude * magnitude));
  for (int i = 0; i < 20; ++i) {
    const wide error = magnitude < 0.5f ? erf(y) - magnitude : (1 - magnitude) - erfc(y);
    const wide change = error / ((wide)1.12837916709551257 * exp(-y * y) + y * error);
    y -= change;
    if (fabs(change) <= 1e-6f * y) break;
  }
  return copysign(y, x);
})"},
    {"polygamma", R"(
wide polygamma(wide order, wide given) {
  if (!(order >= 0 && order <= 170) || order != floor(order) || isnan(given)) return NAN;
  const int n = order;
  const wide parity = n % 2 == 0 ? 1 : -1;
  if (given <= 0 && given == floor(given)) return n % 2 == 1 ? INFINITY : NAN;
  wide x = given < 0 ? 1 - given : given, sum = 0;
  for (; x < 20 + order; ++x) sum += pow(x, -order - 1);
  const wide power = pow(x, -order);
  sum += (n == 0 ? -log(x) : power / order) + power / (2 * x);
  const wide numerators[8] = {1, -1, 1, -1, 5, -691, 7, -3617}, denominators[8] = {6, 30, 42, 30, 66, 2730, 6, 510};
  wide factor = power * (order + 1) / (2 * x * x);
  for (int k = 2; k <= 16; k += 2) {
    sum += numerators[k / 2 - 1] / denominators[k / 2 - 1] * factor;
    factor *= (order + k) * (order + k + 1) / ((k + 1) * (k + 2) * x * x);
  }
  for (int k = 2; k <= n; ++k) sum *= k;
  return given < 0 ? -sum - cotangent_derivative(n, given) : -parity * sum;
})"},
    {"cotangent_derivative", R"(
wide cotangent_derivative(int order, wide x) {
  const wide pi = 3.14159265358979324;
  wide coefficients[173] = {0, pi};
  for (int n = 0; n < order; ++n) {
    wide below = 0;
    for (int k = 0; k <= n + 2; ++k) {
      const wide own = coefficients[k];
      coefficients[k] = -pi * ((k - 1) * below + (k + 1) * coefficients[k + 1]);
      below = own;
    }
  }
  const wide cotangent = 1 / tan(pi * (x - round(x)));
  wide value = 0;
  for (int k = order + 1; k >= 0; --k) value = value * cotangent + coefficients[k];
  return value;
})"},
};

}  // namespace

std::string functions_for(std::string_view source) {
  std::string needed;
  for (const auto& [name, text] : kFunctions) {
    const std::string call = std::string(name) + "(";
    if (source.find(call) != std::string_view::npos || needed.find(call) != std::string::npos) needed.insert(0, text);
  }
  return needed + "\n";
}

}  // namespace ramie::detail::gpu
