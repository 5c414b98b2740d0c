#include "core/ir/operation.h"

#include <fmt/ranges.h>

#include <cmath>

#include "core/ir/program.h"
#include "ramie/custom_op.h"

namespace ramie::detail {
namespace {

template <class T>
size_t hash_field(const T& field) {
  if constexpr (std::same_as<T, Scalar>) {
    return hash_combine(field.bits ^ field.more_bits, static_cast<size_t>(field.dtype));
  } else if constexpr (is_instance<T, std::shared_ptr> || std::floating_point<T>) {
    return std::hash<T>()(field);
  } else if constexpr (std::same_as<T, Peers>) {
    return field.hash();
  } else if constexpr (std::is_pointer_v<T>) {
    return field->hash();
  } else if constexpr (std::ranges::range<T>) {
    size_t seed = field.size();
    for (const auto& item : field) seed = hash_combine(seed, hash_field(item));
    return seed;
  } else {
    return static_cast<size_t>(field);
  }
}

template <class T>
std::string field_to_string(const T& field) {
  if constexpr (std::same_as<T, Scalar>)  // Code is cached under its text, which must tell one NaN from another.
    return std::isnan(field.template as<double>()) ? fmt::format("nan(0x{:x})", field.bits) : field.to_string();
  else if constexpr (is_instance<T, std::shared_ptr>)
    return field ? "custom" : "none";
  else if constexpr (std::same_as<T, Peers>)
    return field.to_string();
  else if constexpr (std::is_pointer_v<T>)
    return field->to_string();
  else if constexpr (std::same_as<T, DType>)
    return std::string(short_name(field));
  else if constexpr (std::same_as<T, Primitive> || std::same_as<T, MemoryKind>)
    return name_of(field);
  else if constexpr (std::same_as<T, attr::Convolution::Role>)
    return std::array{"image", "kernel", "output"}[field];
  else if constexpr (std::same_as<T, attr::Factorize::Kind>)
    return std::array{"cholesky", "lu", "qr", "eigh", "svd", "column_order", "eig", "schur", "hessenberg"}[field];
  else if constexpr (std::convertible_to<const T&, Sizes>)
    return to_string(Sizes(field));
  else
    return fmt::format("{}", field);
}

/// Calls `f(names, fields...)`, unless there are no attributes.
void visit_fields(const Attributes& attributes, const auto& f) {
  std::visit(
      [&]<class Attr>(const Attr& held) {
        if constexpr (Record<Attr> && !std::same_as<Attr, attr::Callback> && !std::same_as<Attr, attr::Extension>) {
          std::apply([&](const auto&... field) { f(Attr::ramie_field_names(), field...); },
                     tree::Fields<Attr>::of(held));
        }
      },
      attributes);
}

}  // namespace

std::span<const ProgramPtr> Operation::executed_programs() const {
  if (primitive == Primitive::custom_linear) return {};
  return std::span(programs).first(runs_first(primitive) ? 1 : programs.size());
}

bool Operation::uses(Primitive wanted) const {
  return primitive == wanted ||
         std::ranges::any_of(executed_programs(), [&](const ProgramPtr& inner) { return inner->uses(wanted); });
}

bool Operation::has_effects() const {
  return is_effect(primitive) || std::ranges::any_of(executed_programs(), &Program::has_effects);
}

bool Operation::updates_resources() const {
  return extension() ? extension()->updates : std::ranges::any_of(executed_programs(), &Program::updates_resources);
}

bool Operation::communicates() const {
  if (extension()) return extension()->peers.has_value();
  return is_collective(primitive) || std::ranges::any_of(executed_programs(), &Program::communicates);
}

const MeshData* Operation::mesh() const {
  if (const auto* cast = std::get_if<attr::Vary>(&attributes)) return cast->along.mesh;
  if (const auto* blocks = std::get_if<attr::Blocks>(&attributes)) return blocks->sharding->mesh;
  if (const auto* collective = std::get_if<attr::Collective>(&attributes)) return collective->peers.mesh;
  if (extension()) return extension()->mesh;
  const MeshData* found = nullptr;
  for (const ProgramPtr& inner : programs) found = larger(found, inner->mesh());
  return found;
}

size_t Operation::hash() const {
  if (extension()) return std::hash<std::string>()(name() + extension()->attributes);
  if (const auto* callback = std::get_if<attr::Callback>(&attributes)) return hash_field(callback->op);
  auto seed = static_cast<size_t>(primitive);
  visit_fields(attributes, [&](const char* /*names*/, const auto&... field) {
    ((seed = hash_combine(seed, hash_field(field))), ...);
  });
  for (const ProgramPtr& program : executed_programs()) seed = hash_combine(seed, program->hash());
  return seed;
}

std::string Operation::attributes_to_string() const {
  if (extension()) return extension()->attributes;
  if (const auto* callback = std::get_if<attr::Callback>(&attributes)) return fmt::format("{:?}", callback->op->name);
  std::vector<std::string> parts;
  visit_fields(attributes, [&](const char* names, const auto&... field) {
    const Structure record{{{Structure::Kind::record, sizeof...(field), names}}};
    (parts.push_back(record.key(0, parts.size()) + "=" + field_to_string(field)), ...);
  });
  std::erase_if(parts, [](const std::string& part) {
    return part.ends_with("=false") || part == "sources=[]" || part == "rows=0";
  });
  return fmt::format("{}", fmt::join(parts, ", "));
}

bool operator==(const Operation& a, const Operation& b) {
  return a.primitive == b.primitive && a.attributes == b.attributes && a.packs == b.packs &&
         std::ranges::equal(a.executed_programs(), b.executed_programs(), SameProgram());
}

std::vector<Shape> factor_shapes(const attr::Factorize& how, int64_t rows, int64_t columns) {
  const int64_t rank = std::min(rows, columns);
  const int64_t left = how.complete ? rows : rank;
  if (how.values_only) return {{rank}};
  switch (how.kind) {
    case attr::Factorize::cholesky: return {{rows, rows}};
    case attr::Factorize::lu: return {{rows, columns}, {rank}, {rows}};
    case attr::Factorize::qr: return {{rows, left}, {left, columns}};
    case attr::Factorize::eigh: return {{rows}, {rows, rows}};
    case attr::Factorize::column_order: return {{columns}};
    case attr::Factorize::eig:
      if (how.complete) return {{rows}, {rows, rows}, {rows, rows}};
      return {{rows}, {rows, rows}};
    case attr::Factorize::schur:
    case attr::Factorize::hessenberg: return {{rows, rows}, {rows, rows}};
    default: return {{rank}, {rows, left}, {how.complete ? columns : rank, columns}};
  }
}

Scalar identity_of(Primitive combiner, DType dtype) {
  if (combiner == Primitive::maximum) return Scalar::lowest(dtype);
  if (combiner == Primitive::minimum) return Scalar::highest(dtype);
  return Scalar::of(combiner == Primitive::multiply).cast(dtype);
}

}  // namespace ramie::detail
