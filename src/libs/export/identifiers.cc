#include "libs/export/identifiers.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <gnu/lib-names.h>

#include <algorithm>

namespace ramie::detail {
namespace {

constexpr size_t kLongestIdentifier = 200;  // It is part of a file's name too.

// The keywords of C and C++, and the macros of compilers and the standard headers that have no mark of their kind.
constexpr std::string_view kReserved =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char class co_await co_return co_yield "
    "compl"
    " concept const const_cast consteval constexpr constinit continue decltype default delete do double dynamic_cast"
    " else enum explicit export extern false float for friend goto if inline int long mutable namespace new noexcept"
    " not not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires restrict return"
    " short signed sizeof static static_assert static_cast struct switch template this thread_local throw true try"
    " typedef typeid typename typeof typeof_unqual union unsigned using virtual void volatile while xor xor_eq"
    " assert complex errno i386 imaginary linux main math_errhandling noreturn offsetof std stderr stdin stdout unix"
    " I EIO EOF M_E NAN ";

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_lower(char c) { return c >= 'a' && c <= 'z'; }
bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }

}  // namespace

std::string identifier_for(std::string_view text) {
  std::string name;
  for (const char c : text.substr(0, kLongestIdentifier)) {
    if (is_digit(c) || is_lower(c) || is_upper(c))
      name += c;
    else if (!name.empty() && name.back() != '_')
      name += '_';
  }
  if (name.ends_with('_')) name.pop_back();
  if (name.empty() || is_digit(name[0])) return "x" + name;
  const bool is_like_a_macro = name.size() > 3 && std::ranges::none_of(name, is_lower);
  const bool is_reserved =
      is_like_a_macro || name.ends_with("_t") || kReserved.find(" " + name + " ") != std::string_view::npos;
  return is_reserved ? name + "_" : name;
}

std::string function_name_for(std::string_view text) {
  static void* const c_library = dlopen(LIBM_SO, RTLD_NOW);
  const std::string name = identifier_for(text);
  const bool hides_a_library = name == "c" || name == "m";
  return hides_a_library || dlsym(c_library, name.c_str()) ? name + "_" : name;
}

std::vector<std::string> field_names(const Structure& tree, std::string_view prefix, std::set<std::string> taken) {
  const bool has_positions = tree.nodes[0].kind == Structure::Kind::sequence;
  std::vector<std::string> brief, full;
  for (const std::string& path : tree.paths()) {
    const std::string positioned = has_positions || path.empty() ? path : "." + path;
    const size_t dot = std::min(positioned.find('.'), positioned.size());
    full.push_back(identifier_for(fmt::format("{}{}{}", prefix, has_positions ? "" : "0", positioned)));
    const bool has_a_key = dot + 1 < positioned.size() && !is_digit(positioned[dot + 1]);
    brief.push_back(has_a_key ? identifier_for(positioned.substr(dot + 1)) : full.back());
  }
  const std::multiset<std::string> counted(brief.begin(), brief.end());
  for (size_t i = 0; i < brief.size(); ++i) {
    const std::string wanted = counted.count(brief[i]) == 1 ? brief[i] : full[i];
    brief[i] = wanted;
    for (int copy = 2; !taken.insert(brief[i]).second; ++copy)
      brief[i] = identifier_for(fmt::format("{}_{}", wanted, copy));
  }
  return brief;
}

}  // namespace ramie::detail
