#include <algorithm>
#include <numeric>
#include <utility>

#include "cuda_double/group.h"

namespace cuda_double {
namespace {

constexpr std::uint16_t kSeveral = UINT16_MAX;

/// Two accesses race if one writes, and they are by different groups of a launch, or by different threads with no
/// barrier between.
void check_for_race(Shadow& last, const Group& group, bool writes, std::uint16_t thread, bool is_shared) {
  const auto is_others = [&](std::uint32_t time) {
    return !is_shared && time >= group.launched_at && time < group.started_at;
  };
  const auto races = [&](std::uint32_t time, std::uint16_t by) {
    return is_others(time) || (time == Group::now && by != thread);
  };
  if (races(last.written_at, last.writer) || (writes && races(last.read_at, last.reader)))
    throw Fault(is_shared ? "a race in shared memory" : "a race in global memory");
  if (writes) {
    last.written_at = Group::now, last.writer = thread;
  } else if (!is_others(last.read_at)) {
    last.reader = last.read_at == Group::now && last.reader != thread ? kSeveral : thread;
    last.read_at = Group::now;
  }
}

Step load_or_store(const Instruction& x) {
  const bool writes = x.parts[0] == "st";
  const std::uint64_t window = x.has("shared") ? kSharedWindow : x.has("local") || x.has("param") ? kLocalWindow : 0;
  const std::vector<int> values(x.operands.begin() + writes, x.operands.end() - !writes);
  return with_type(x.parts.back(), [&]<class T>(T) -> Step {
    return [=, base = writes ? x.operands[0] : x.operands.back(), offset = x.offset](Group& group, Lanes lanes) {
      const size_t bytes = sizeof(T) * values.size();
      std::array<std::uint64_t, 32> sectors;  // Of the current warp.
      size_t warp = SIZE_MAX, sector_count = 0;
      std::int64_t accessed = 0, fetched = 0;
      for (const std::uint16_t lane : lanes) {
        const std::uint64_t given = group.column(base)[lane] + offset;
        const std::uint64_t address = window == 0 ? given : window + static_cast<std::uint32_t>(given);
        std::byte* element = group.locate(address, bytes, writes, lane);
        for (const int value : values) {
          std::uint64_t& word = group.column(value)[lane];
          Bits<T> bits = word;
          writes ? std::memcpy(element, &bits, sizeof bits) : std::memcpy(&bits, element, sizeof bits);
          if (!writes) word = bits;  // NOLINT(bugprone-signed-char-misuse): the sign is to be extended.
          element += sizeof bits;
        }
        if (address >= kSharedWindow) continue;
        if (std::exchange(warp, lane / 32) != lane / 32U) sector_count = 0;
        accessed += static_cast<std::int64_t>(bytes);
        if (std::find(sectors.rend() - sector_count, sectors.rend(), address / 32) == sectors.rend())
          sectors[sector_count++] = address / 32, fetched += 32;
      }
      if (accessed > 0) controls.bytes_accessed += accessed, controls.sector_bytes += fetched;
    };
  });
}

Step shuffle(const Instruction& x) {
  if (!x.has("bfly")) throw Fault("the test double lacks the instruction " + x.text);
  return [operands = x.operands, first = x.first_count](Group& group, Lanes lanes) {
    const std::vector<std::uint64_t> given(group.column(operands[first]),
                                           group.column(operands[first]) + group.threads);
    for (const size_t lane : lanes)
      group.column(operands[0])[lane] = given[lane ^ group.column(operands[first + 1])[lane] % 32];
  };
}

}  // namespace

std::byte* Group::locate(std::uint64_t address, size_t bytes, bool writes, std::uint16_t thread) {
  if ((address & (bytes - 1)) != 0) throw Fault("a misaligned access");
  const auto within = [&](std::uint64_t window, size_t size) {
    return address >= window && address + bytes <= window + size;
  };
  if (within(kLocalWindow, module.frame_bytes)) return &frames[thread * module.frame_bytes + address - kLocalWindow];
  if (within(kConstantWindow, module.constants.size()))
    return const_cast<std::byte*>(&module.constants[address - kConstantWindow]);
  const bool is_shared = within(kSharedWindow, shared.bytes);
  if (!is_shared && (!last || !within(last->address, last->bytes) || (writes && !last_is_written))) {
    auto known = std::ranges::find_if(noted, [&](const auto& each) {
      return within(each.first->address, each.first->bytes) && each.second >= writes;
    });
    if (known == noted.end()) {
      reach(address, bytes, writes);
      known = noted.insert(noted.end(), {block_at(address, bytes), writes});
    }
    std::tie(last, last_is_written) = *known;
  }
  const Block& block = is_shared ? shared : *last;
  const size_t offset = address - (is_shared ? kSharedWindow : block.address), shift = bytes < 4 ? 0 : 2;
  auto* shadows = reinterpret_cast<Shadow*>((shift == 0 ? block.of_bytes : block.of_words).get());
  for (size_t i = offset >> shift; i < (offset + bytes) >> shift; ++i) {
    check_for_race(shadows[i], *this, writes, thread, is_shared);
  }
  return block.data.get() + offset;
}

Kernel::Kernel(const std::string& ptx) : module(ptx) {
  for (const auto& [name, function] : module.functions) {
    for (const Instruction& x : function.code) {
      const std::string& op = x.parts[0];
      Step& step = steps_[name].emplace_back();
      if (op == "ld" || op == "st") {
        step = load_or_store(x);
      } else if (op == "shfl") {
        step = shuffle(x);
      } else if (op == "bar" || op == "barrier") {
        step = [is_warps = x.has("warp")](Group& group, Lanes) {
          Group::now += !controls.ignores_barriers && (!is_warps || group.threads <= 32);
        };
      } else if (op == "call") {
        step = [this, &x](Group& group, Lanes lanes) {
          const auto pass = [&](const auto& sources, const auto& targets) {
            for (const size_t lane : lanes) {
              std::byte* frame = &group.frames[lane * module.frame_bytes];
              for (size_t i = 0; i < sources.size(); ++i)
                std::memcpy(frame + targets[i].first, frame + sources[i].first, sources[i].second);
            }
          };
          pass(x.arguments, module.functions.at(x.label).arguments);
          call(x.label, group, lanes);
          pass(module.functions.at(x.label).results, x.results);
        };
      } else if (op != "bra" && op != "ret") {
        step = arithmetic(x);
      }
    }
  }
}

// The threads that are furthest behind go first, so that those that part at a branch meet again.
void Kernel::call(const std::string& name, Group& group, Lanes lanes) const {
  using List = std::vector<std::uint16_t>;
  const std::vector<Instruction>& code = module.functions.at(name).code;
  const std::vector<Step>& steps = steps_.at(name);
  std::map<size_t, List> waiting = {{0, List(lanes.begin(), lanes.end())}};
  const auto park = [&](size_t place, const List& some) {
    std::ranges::merge(std::exchange(waiting[place], {}), some, std::back_inserter(waiting[place]));
  };
  const auto can_go_on = [&](const auto& entry) {
    return !code[entry.first].needs_all_threads || entry.second.size() == group.threads;
  };
  for (List active, chosen, others; !waiting.empty();) {
    const auto first = std::ranges::find_if(waiting, can_go_on);
    if (first == waiting.end()) throw Fault("a barrier that only some threads reach");
    size_t at = first->first;
    active = std::move(waiting.extract(first).mapped());
    const auto ahead = waiting.upper_bound(at);
    for (const size_t meeting = ahead == waiting.end() ? SIZE_MAX : ahead->first; !active.empty();) {
      const Instruction& x = code[at];
      chosen.clear(), others.clear();
      bool is_for_all = true;
      if (x.guard >= 0) {
        const std::uint64_t* guards = group.column(x.guard);
        const auto holds = [&](std::uint16_t lane) { return (guards[lane] % 2 == 1) != x.guard_is_negated; };
        const auto count = std::ranges::count_if(active, holds);
        is_for_all = count == std::ssize(active);
        if (count > 0 && !is_for_all)
          std::ranges::partition_copy(active, std::back_inserter(chosen), std::back_inserter(others), holds);
      }
      const List& taking = is_for_all ? active : chosen;
      if (const Step& step = steps[at++]) {
        try {
          step(group, taking);
        } catch (const Fault& fault) {
          throw Fault(fault.what() + (" at " + x.text));
        }
      } else if (!taking.empty()) {
        if (!x.label.empty()) park(x.target, taking);
        if (!others.empty()) park(at, others);
        break;
      }
      if (at == meeting || (active.size() < group.threads && code[at].needs_all_threads))
        park(at, std::exchange(active, {}));
    }
  }
}

void Kernel::run(unsigned groups, unsigned threads, const std::vector<std::uint64_t>& arguments) const {
  Group group{module, threads};
  const auto fill = [&](int number, std::uint64_t value) { std::fill_n(group.column(number), threads, value); };
  for (const auto& [value, number] : module.numbers) fill(number, value);
  for (size_t i = 0; i < arguments.size(); ++i) fill(module.parameters[i], arguments[i]);
  fill(Module::kGroupSize, threads);
  std::iota(group.column(Module::kThread), group.column(Module::kThread) + threads, 0);
  const std::vector<std::uint16_t> all(group.column(Module::kThread), group.column(Module::kThread) + threads);
  group.launched_at = Group::now + 1;
  for (unsigned number = 0; number < groups; ++number) {
    fill(Module::kGroup, number);
    group.started_at = ++Group::now;
    std::memset(group.shared.data.get(), 0xff, module.shared_bytes);
    call(module.entry, group, all);
  }
}

}  // namespace cuda_double
