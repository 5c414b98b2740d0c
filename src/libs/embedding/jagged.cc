#include "ramie/embedding/jagged.h"

#include <fmt/ranges.h>

#include <set>

#include "core/base/cache.h"
#include "core/ops/promotion.h"
#include "core/tracing/trace.h"
#include "libs/embedding/config.h"
#include "ramie/debug.h"
#include "runtime/collectives/processes.h"

namespace ramie::embedding {

using namespace detail;

namespace {

constexpr int64_t kMostValues = INT32_MAX;

/// The least power of two that holds so many, or an earlier one of this kind of batch if that was larger.
int64_t growing_capacity(const std::string& kind, int64_t count) {
  static auto* const largest = new Cache<std::string, std::shared_ptr<std::atomic<int64_t>>>(1024);
  const auto known = largest->get(kind, [] { return std::make_shared<std::atomic<int64_t>>(1); });
  const auto needed = std::min(static_cast<int64_t>(std::bit_ceil<std::uint64_t>(count)), kMostValues);
  for (int64_t before = *known; before < needed;) known->compare_exchange_weak(before, needed);
  return *known;
}

Array as_integers(const Array& x, const char* name) {
  if (x.ndim() != 1 || (!is_integer(x.dtype()) && x.size() > 0))
    fail("the {} must be integers along one axis, not {}", name, type_name(x));
  return astype(x, int64);
}

void check_offsets(std::span<const int64_t> offsets, const std::vector<std::string>& keys, int64_t values) {
  const size_t samples = (offsets.size() - 1) / keys.size();
  if (offsets[0] != 0) fail("the offsets must begin with 0, not {}", offsets[0]);
  for (size_t bag = 0; bag + 1 < offsets.size(); ++bag) {
    if (offsets[bag + 1] < offsets[bag])
      fail(R"(the bag of key "{}" and sample {} has a negative length)", keys[bag / samples], bag % samples);
  }
  if (offsets.back() != values) fail("the bags have {} ids in all, but there are {} values", offsets.back(), values);
}

/// One that is out of all proportion is cut down, so that no sum wraps round to look right.
Array offsets_from(const Array& lengths) { return pad(cumsum(clip(lengths, -1, kMostValues + 1)), {{1, 0}}); }

Array padded(const Array& x, int64_t capacity) { return capacity == x.size() ? x : pad(x, {{0, capacity - x.size()}}); }

/// The arrays of some of a batch's samples.
struct Part {
  std::vector<int64_t> values, offsets = {0};
  std::vector<float> weights;
};

std::vector<Part> in_parts(const KeyedJagged& batch, int64_t count) {
  require_sound_types(batch);
  if (batch.values.ndim() != 1) fail("the batch is sharded already");
  if (Trace::current()) fail("a traced function cannot share out a batch; pass it one that is");
  if (batch.batch_size() % count != 0) fail("{} samples do not divide among {} devices", batch.batch_size(), count);
  const std::span values = batch.values.span<int64_t>();
  const std::span offsets = batch.offsets.span<int64_t>();
  check_offsets(offsets, batch.keys, std::min(offsets.back(), std::ssize(values)));
  const int64_t samples = batch.batch_size() / count;
  std::vector<Part> parts(count);
  for (int64_t run = 0; run < std::ssize(batch.keys) * count; ++run) {
    Part& part = parts[run % count];
    const std::span own = offsets.subspan(run * samples, samples + 1);
    for (const int64_t end : own.subspan(1)) part.offsets.push_back(std::ssize(part.values) + end - own.front());
    part.values.insert(part.values.end(), values.begin() + own.front(), values.begin() + own.back());
    if (batch.weights)
      std::ranges::copy(batch.weights->span<float>().subspan(own.front(), own.back() - own.front()),
                        std::back_inserter(part.weights));
  }
  return parts;
}

int64_t longest(const std::vector<Part>& parts) {
  return std::ranges::max_element(parts, {}, [](const Part& part) { return part.values.size(); })->offsets.back();
}

/// The parts are those of this process's devices.
KeyedJagged on_mesh(KeyedJagged batch, const Mesh& mesh, std::vector<Part> parts, std::optional<int64_t> given,
                    SourceLocation where) {
  const std::string kind = fmt::format("{} {} {}", batch.keys, parts[0].offsets.size(), mesh.size());
  int64_t most = longest(parts);
  if (data_of(mesh).spans_processes()) {
    for (const std::string& theirs : CollectiveCall(digest_of(kind) + batch.weights.has_value() + 2 * given.value_or(0))
                                         .gather(std::to_string(most)))
      most = std::max<int64_t>(most, std::stoll(theirs));
  }
  if (given && *given < most) fail("a device has {} values, but the capacity is {}", most, *given);
  const int64_t capacity = given ? *given : growing_capacity(kind, most);
  const auto stacked = [&]<class T>(std::vector<T> Part::* field, int64_t size) {
    return make_array_from_callback(
        {mesh.size(), size}, {mesh, P(mesh.axis_names())},
        [&](const std::vector<Slice>& index) {
          std::vector<T> own = std::move(
              parts[std::ranges::find(data_of(mesh).own, *index[0].start) - data_of(mesh).own.begin()].*field);
          own.resize(size);
          return array(std::move(own), {1, size});
        },
        where);
  };
  batch.offsets = stacked(&Part::offsets, std::ssize(parts[0].offsets));
  batch.values = stacked(&Part::values, capacity);
  if (batch.weights) batch.weights = stacked(&Part::weights, capacity);
  return batch;
}

}  // namespace

KeyedJagged::KeyedJagged(std::vector<std::string> names, const Operand& ids, const JaggedOptions& options)
    : keys(std::move(names)) {
  const Scope scope("KeyedJagged", ids.where);
  if (keys.empty() || std::set(keys.begin(), keys.end()).size() < keys.size())
    fail("needs at least one key, and each once, not {}", keys);
  if (options.lengths.has_value() == options.offsets.has_value()) fail("needs either lengths or offsets");
  values = as_integers(ids, "values");
  offsets = options.lengths ? offsets_from(as_integers(*options.lengths, "lengths"))
                            : as_integers(*options.offsets, "offsets");
  if (offsets.size() == 0 || (offsets.size() - 1) % std::ssize(keys) != 0)
    fail("{} bags do not divide among {} keys; there is a length for each bag, or an offset and one more",
         offsets.size() - 1, keys.size());
  if (options.weights && (options.weights->shape() != values.shape() || !is_floating(options.weights->dtype())))
    fail("the weights must be a float for each of the {} values, not {}", values.size(), type_name(*options.weights));
  if (std::max(values.size(), options.capacity.value_or(0)) > kMostValues || offsets.size() > kMostValues)
    fail("a batch may have {} values, and as many bags", kMostValues);
  if (options.capacity && *options.capacity < values.size())
    fail("there are {} values, but the capacity is {}", values.size(), *options.capacity);

  const bool is_known = Trace::has_value(offsets) && Trace::has_value(values);
  if (is_known) {
    check_offsets(offsets.span<int64_t>(), keys, values.size());
  } else {
    debug::check((offsets[0] == 0) & all(offsets[Slice{1}] >= offsets[Slice{0, -1}]) & (offsets[-1] <= values.size()),
                 "a batch's offsets must begin with 0, and neither fall nor leave its {} values, but end at {}",
                 {values.size(), offsets[-1]});
  }
  const int64_t room = options.capacity ? *options.capacity
                       : is_known       ? growing_capacity(fmt::format("{} {}", keys, offsets.size()), values.size())
                                        : values.size();
  values = padded(values, room);
  if (options.weights) weights = padded(astype(*options.weights, float32), room);
}

Array Jagged::lengths() const { return diff(offsets); }

Array Jagged::to_padded_dense(std::optional<int64_t> length, const Operand& padding) const {
  const Scope scope("to_padded_dense", padding.where);
  if (!length && !Trace::has_value(offsets)) fail("the lengths are traced, so say which one to pad to");
  if (length.value_or(0) < 0) fail("cannot pad to a length of {}", *length);
  const int64_t most = length ? *length : max(pad(lengths(), {{1, 0}})).item<int64_t>();
  const Array places = expand_dims(offsets[Slice{0, -1}], 1) + arange(most, int64);
  const Array filler = broadcast_to(astype(padding, values.dtype()), with_entry(values.shape(), 0, 1));
  return concatenate({values, filler})[where(places < expand_dims(offsets[Slice{1}], 1), places, values.shape(0))];
}

Array KeyedJagged::lengths() const { return diff(offsets); }

Jagged KeyedJagged::operator[](const std::string& key) const {
  const int64_t position = std::ranges::find(keys, key) - keys.begin();
  if (position == std::ssize(keys))
    fail<IndexError>(R"(the batch has no key "{}", but {:.300})", key, fmt::to_string(keys));
  if (offsets.ndim() > 1 && offsets.shape(0) > 1) fail("a sharded batch has no bags by key, but inside shard_map");
  if (offsets.ndim() > 1) return tree::map([](const Array& x) { return x[0]; }, *this)[key];
  const Array own = offsets[Slice{position * batch_size(), (position + 1) * batch_size() + 1}];
  const auto cut = [&](const Array& x) {
    if (Trace::has_value(own)) return x[Slice{own[0].item<int64_t>(), own[-1].item<int64_t>()}];
    return Jagged{x, stack({own[0], own[-1]})}.to_padded_dense(x.shape(0))[0];
  };
  return {cut(values), own - own[0], weights ? std::optional(cut(*weights)) : std::nullopt};
}

KeyedJagged KeyedJagged::shard(const Mesh& mesh, std::optional<int64_t> capacity, SourceLocation where) const {
  const Scope scope("KeyedJagged::shard", where);
  std::vector<Part> all = in_parts(*this, mesh.size());
  std::vector<Part> own;
  for (const int64_t position : data_of(mesh).own) own.push_back(std::move(all[position]));
  return on_mesh(*this, mesh, std::move(own), capacity, where);
}

KeyedJagged KeyedJagged::shard_local(const Mesh& mesh, std::optional<int64_t> capacity, SourceLocation where) const {
  const Scope scope("KeyedJagged::shard_local", where);
  return on_mesh(*this, mesh, in_parts(*this, std::ssize(data_of(mesh).own)), capacity, where);
}

}  // namespace ramie::embedding
