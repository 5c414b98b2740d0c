#include "plugins/gpu/render/memory.h"

namespace ramie::detail::gpu {
namespace {

std::string in_shared(const Memory::Place& place, DType dtype, std::string_view index) {
  return fmt::format("((LOCAL {}*)({}))[(int)({} - first_row * {})]", word_for(dtype), place.shared, index,
                     place.row_bytes / itemsize(dtype));
}

std::string in_global(const Memory::Place& place, DType dtype, std::string_view index) {
  return fmt::format("((GLOBAL {}*){})[{}]", word_for(dtype), place.global, index);
}

}  // namespace

std::string Memory::load(Var value, DType dtype, std::string_view index) const {
  const Place& place = places.at(value);
  return fmt::format("as_{}({})", type_name(dtype),
                     !place.variable.empty() ? fmt::format("({}){}", word_for(dtype), place.variable)
                     : !place.shared.empty() ? in_shared(place, dtype, index)
                                             : in_global(place, dtype, index));
}

std::string Memory::store(Var value, DType dtype, std::string_view index, std::string_view element) const {
  const Place& place = places.at(value);
  std::string text = fmt::format("{{ const {0} word = as_{0}(({1})({2}));", word_for(dtype), type_name(dtype), element);
  if (!place.variable.empty()) text += fmt::format(" {} = word;", place.variable);
  if (!place.shared.empty()) text += fmt::format(" {} = word;", in_shared(place, dtype, index));
  if (!place.global.empty())
    text += fmt::format(" {}{} = word;", place.is_replicated ? "if (group == 0) " : "", in_global(place, dtype, index));
  return text + " }\n";
}

}  // namespace ramie::detail::gpu
