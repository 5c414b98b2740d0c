#include <algorithm>
#include <bit>
#include <cfenv>
#include <cmath>

#include "cuda_double/group.h"

namespace cuda_double {
namespace {

using Word = std::uint64_t;
__extension__ using Wide = __int128;

template <class T>
T from_word(Word word) {
  if constexpr (std::floating_point<T>)
    return std::bit_cast<T>(static_cast<Bits<T>>(word));
  else
    return static_cast<T>(word);
}

template <class T>
Word to_word(T value) {
  if constexpr (std::floating_point<T>)
    return std::bit_cast<Bits<T>>(value);
  else
    return static_cast<Word>(value);
}

/// Sets the first operand to `f` of the others, which have these types.
template <class... In>
Step each_lane(const Instruction& instruction, auto f) {
  return [operands = instruction.operands, f](Group& group, Lanes lanes) {
    [&]<size_t... I>(std::index_sequence<I...>) {
      Word* result = group.column(operands[0]);
      const std::array in = {group.column(operands[I + 1])...};
      const auto compute = [&](size_t lane) { result[lane] = to_word(f(from_word<In>(in[I][lane])...)); };
      if (lanes.empty() || lanes.back() - lanes.front() + 1U != lanes.size())
        return void(std::ranges::for_each(lanes, compute));
      for (size_t lane = lanes.front(), last = lanes.back(); lane <= last; ++lane) compute(lane);  // Vectorised.
    }(std::index_sequence_for<In...>());
  };
}

template <class T>
Step comparison(const Instruction& x) {
  // The outcomes that make it true: less, equal, greater, unordered.
  static const std::map<std::string, int> kOutcomes = {
      {"eq", 2}, {"ne", 5},   {"lt", 1},   {"le", 3},  {"gt", 4},   {"ge", 6},   {"lo", 1},   {"ls", 3},  {"hi", 4},
      {"hs", 6}, {"equ", 10}, {"neu", 13}, {"ltu", 9}, {"leu", 11}, {"gtu", 12}, {"geu", 14}, {"num", 7}, {"nan", 8}};
  if (x.operands.size() != 3) return {};
  return each_lane<T, T>(x, [wanted = kOutcomes.at(x.parts[1])](T a, T b) {
    return (wanted & (a < b ? 1 : a == b ? 2 : a > b ? 4 : 8)) != 0;
  });
}

template <class T>
Step on_floats(const Instruction& x) {
  static const std::map<std::string, T (*)(T)> kUnary = {{"neg", [](T a) { return -a; }},
                                                         {"abs", [](T a) { return std::abs(a); }},
                                                         {"rcp", [](T a) { return 1 / a; }},
                                                         {"sqrt", [](T a) { return std::sqrt(a); }},
                                                         {"rsqrt", [](T a) { return 1 / std::sqrt(a); }},
                                                         {"ex2", [](T a) { return std::exp2(a); }},
                                                         {"lg2", [](T a) { return std::log2(a); }},
                                                         {"sin", [](T a) { return std::sin(a); }},
                                                         {"cos", [](T a) { return std::cos(a); }}};
  const std::string& op = x.parts[0];
  if (kUnary.contains(op)) return each_lane<T>(x, kUnary.at(op));
  if (op == "add") return each_lane<T, T>(x, std::plus());
  if (op == "sub") return each_lane<T, T>(x, std::minus());
  if (op == "mul") return each_lane<T, T>(x, std::multiplies());
  if (op == "div") return each_lane<T, T>(x, std::divides());
  if (op == "fma") return each_lane<T, T, T>(x, [](T a, T b, T c) { return std::fma(a, b, c); });
  if (op == "copysign") return each_lane<T, T>(x, [](T a, T b) { return std::copysign(b, a); });
  if (op == "min" || op == "max") {
    return each_lane<T, T>(x, [least = op == "min", spreads = x.has("NaN")](T a, T b) {
      return spreads && std::isunordered(a, b) ? T(NAN) : least ? std::fmin(a, b) : std::fmax(a, b);
    });
  }
  return {};
}

/// Additions and products that take or leave a carry.
template <class T>
Step with_carry(const Instruction& x) {
  using U = std::make_unsigned_t<T>;
  const bool multiplies = x.parts[0].starts_with("mad"), subtracts = x.parts[0].starts_with("sub");
  return [=, operands = x.operands, takes = x.parts[0].size() == 4, leaves = x.has("cc"), high = x.has("hi")](
             Group& group, Lanes lanes) {
    for (const size_t lane : lanes) {
      const auto in = [&](size_t i) { return static_cast<U>(group.column(operands[i])[lane]); };
      __extension__ const auto product = static_cast<unsigned __int128>(in(1)) * in(2);
      const Wide first = multiplies ? static_cast<U>(product >> (high ? 8 * sizeof(T) : 0)) : in(1);
      const Wide second = Wide{in(multiplies ? 3 : 2)} + (takes ? group.carries[lane] : 0);
      const Wide sum = subtracts ? first - second : first + second;
      group.column(operands[0])[lane] = static_cast<U>(sum);
      if (leaves) group.carries[lane] = sum >> (8 * sizeof(T)) != 0;
    }
  };
}

template <class T>
Step on_bit_fields(const Instruction& x) {
  using U = std::make_unsigned_t<T>;
  using Count = std::uint32_t;
  constexpr Count kBits = 8 * sizeof(T);
  const std::string& op = x.parts[0];
  const auto ones = [](Count count) { return count >= 64 ? ~Word{0} : (Word{1} << count) - 1; };
  if (op == "shl") return each_lane<T, Count>(x, [](T a, Count n) { return n >= kBits ? 0 : Word(a) << n; });
  if (op == "shr")
    return each_lane<T, Count>(x, [](T a, Count n) { return n >= kBits ? T(a >> (kBits - 1) >> 1) : T(a >> n); });
  if (op == "clz") return each_lane<U>(x, [](U a) { return std::countl_zero(a); });
  if (op == "popc") return each_lane<U>(x, [](U a) { return std::popcount(a); });
  if (op == "shf") {
    return each_lane<Count, Count, Count>(x, [left = x.has("l"), wraps = x.has("wrap")](Word low, Word high, Count n) {
      n = wraps ? n % 32 : std::min<Count>(n, 32);
      return left ? (high << 32 | low) << n >> 32 : (high << 32 | low) >> n;
    });
  }
  if (op == "bfe") {
    return each_lane<T, std::uint8_t, std::uint8_t>(x, [=](T a, Count start, Count count) {
      const Word field = Word(Wide(a) >> std::min(start, kBits)) & ones(count);
      return std::is_signed_v<T> && count > 0 && count < 64 && field >> (count - 1) != 0 ? field | ~ones(count) : field;
    });
  }
  if (op == "bfi") {
    return each_lane<U, U, std::uint8_t, std::uint8_t>(x, [=](Word a, Word b, Count start, Count count) {
      return start >= kBits ? b : (b & ~(ones(count) << start)) | (a & ones(count)) << start;
    });
  }
  if (op != "prmt" || x.parts.size() != 2) return {};
  return each_lane<Count, Count, Count>(x, [](Word low, Word high, Count choices) {
    Word result = 0;
    for (int i = 0; i < 4; ++i, choices >>= 4) {
      const Word byte = (high << 32 | low) >> 8 * (choices & 7) & 255;
      result |= (choices & 8 ? (byte >> 7) * 255 : byte) << 8 * i;
    }
    return result;
  });
}

/// Of the bytes or halves of one word with bytes of another, each signed or not.
Step dot_product(const Instruction& x) {
  const auto field = [](Word word, int start, int width, bool is_signed) {
    const Word top = word << (64 - start - width);
    return is_signed ? Word(static_cast<std::int64_t>(top) >> (64 - width)) : top >> (64 - width);
  };
  const int count = x.parts[0][2] - '0', width = 32 / count, shift = x.has("hi") ? 16 : 0;
  const bool first_is_signed = x.parts.end()[-2] == "s32", second_is_signed = x.parts.back() == "s32";
  return each_lane<Word, Word, Word>(x, [=](Word a, Word b, Word sum) {
    for (int i = 0; i < count; ++i)
      sum += field(a, i * width, width, first_is_signed) * field(b, shift + 8 * i, 8, second_is_signed);
    return sum;
  });
}

template <class T>
Step on_integers(const Instruction& x) {
  const std::string& op = x.parts[0];
  if (x.has("cc") || op == "addc" || op == "subc" || op == "madc") return with_carry<T>(x);
  if (op == "add") return each_lane<Word, Word>(x, std::plus());
  if (op == "sub") return each_lane<Word, Word>(x, std::minus());
  if (op == "neg") return each_lane<Word>(x, std::negate());
  if (op == "and") return each_lane<Word, Word>(x, std::bit_and());
  if (op == "or") return each_lane<Word, Word>(x, std::bit_or());
  if (op == "xor") return each_lane<Word, Word>(x, std::bit_xor());
  if (op == "not") return each_lane<Word>(x, std::bit_not());
  if (op == "dp2a" || op == "dp4a") return dot_product(x);
  if (op == "abs") return each_lane<T>(x, [](T a) { return Wide(a) < 0 ? -Word(a) : Word(a); });
  if (op == "min") return each_lane<T, T>(x, [](T a, T b) { return std::min(a, b); });
  if (op == "max") return each_lane<T, T>(x, [](T a, T b) { return std::max(a, b); });
  if (op == "div") return each_lane<T, T>(x, [](T a, T b) { return b == 0 ? T(-1) : T(Wide(a) / b); });
  if (op == "rem") return each_lane<T, T>(x, [](T a, T b) { return b == 0 ? a : T(Wide(a) % b); });
  __extension__ const auto times = [shift = x.has("hi") ? 8 * sizeof(T) : 0](T a, T b) {
    return Word(static_cast<unsigned __int128>(a) * static_cast<unsigned __int128>(b) >> shift);
  };
  if (op == "mul") return each_lane<T, T>(x, times);
  if (op == "mad") return each_lane<T, T, Word>(x, [=](T a, T b, Word c) { return times(a, b) + c; });
  return on_bit_fields<T>(x);
}

template <class To, class From>
Step conversion(const Instruction& x) {
  if constexpr (std::integral<From>) {
    if (x.has("sat")) return {};
    return each_lane<From>(x, [](From a) { return static_cast<To>(a); });
  } else {
    const bool rounds = x.has("rni") || x.has("rzi") || x.has("rmi") || x.has("rpi");
    return each_lane<From>(x, [rounds, saturates = x.has("sat")](From a) {
      a = rounds ? std::nearbyint(a) : a;
      if constexpr (std::floating_point<To>) return static_cast<To>(!saturates ? a : a > 0 ? std::min<From>(a, 1) : 0);
      using Limits = std::numeric_limits<To>;
      return std::isnan(a)                           ? To(0)
             : a >= static_cast<From>(Limits::max()) ? Limits::max()
             : a <= static_cast<From>(Limits::min()) ? Limits::min()
                                                     : static_cast<To>(a);
    });
  }
}

/// Also joins and parts vectors.
Step move(const Instruction& x) {
  if (x.operands.size() == 2) return each_lane<Word>(x, std::identity());
  const size_t count = x.operands.size() - 1, width = std::stoul(x.parts.back().substr(1)) / count;
  return [=, operands = x.operands, joins = x.first_count == 1](Group& group, Lanes lanes) {
    for (const size_t lane : lanes) {
      Word whole = joins ? 0 : group.column(operands.back())[lane];
      for (size_t i = 0; i < count; ++i) {
        Word& part = group.column(operands[i + joins])[lane];
        joins ? whole |= (part & ((Word{1} << width) - 1)) << i* width : part = whole >> i * width;
      }
      if (joins) group.column(operands[0])[lane] = whole;
    }
  };
}

Step unrounded(const Instruction& x) {
  const std::string& op = x.parts[0];
  if (op == "mov") return move(x);
  if (op == "selp")
    return each_lane<Word, Word, Word>(x, [](Word a, Word b, Word condition) { return condition % 2 == 1 ? a : b; });
  if (op == "cvta") {
    const Word window = x.has("shared") ? kSharedWindow : x.has("local") ? kLocalWindow : 0;
    return each_lane<Word>(x, [shift = x.has("to") ? -window : window](Word a) { return a + shift; });
  }
  if (x.has("f16") || x.has("bf16")) return {};
  return with_type(x.parts.back(), [&]<class T>(T) {
    if (op == "cvt") return with_type(x.parts.end()[-2], [&]<class To>(To) { return conversion<To, T>(x); });
    if (op == "setp") return comparison<T>(x);
    if constexpr (std::floating_point<T>)
      return on_floats<T>(x);
    else
      return on_integers<T>(x);
  });
}

}  // namespace

Step arithmetic(const Instruction& x) {
  Step step = unrounded(x);
  if (!step) throw Fault("the test double lacks the instruction " + x.text);
  const auto has = [&](const std::string& mode) { return x.has(mode) || x.has(mode + "i"); };
  const int mode = has("rz") ? FE_TOWARDZERO : has("rm") ? FE_DOWNWARD : has("rp") ? FE_UPWARD : FE_TONEAREST;
  if (mode == FE_TONEAREST) return step;
  return [step = std::move(step), mode](Group& group, Lanes lanes) {
    std::fesetround(mode);
    step(group, lanes);
    std::fesetround(FE_TONEAREST);
  };
}

}  // namespace cuda_double
