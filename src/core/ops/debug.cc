#include "ramie/debug.h"

#include "core/ops/promotion.h"

namespace ramie::debug {

using namespace detail;

namespace {

attr::Message parse(std::string_view format, size_t values) {
  attr::Message message{{""}};
  for (size_t i = 0; i < format.size(); ++i) {
    const std::string_view pair = format.substr(i, 2);
    if (pair == "{}")
      message.pieces.emplace_back();
    else
      message.pieces.back() += format[i];
    if (pair == "{}" || pair == "{{" || pair == "}}") ++i;
  }
  if (message.pieces.size() != values + 1) {
    fail("\"{}\" has places for {} values, but there are {}", format, message.pieces.size() - 1, values);
  }
  return message;
}

}  // namespace

void print(std::string_view format, const std::vector<Array>& values, SourceLocation where) {
  const Scope scope("debug::print", where);
  bind_all({Primitive::print, parse(format, values.size())}, values);
}

void check(const Operand& condition, std::string_view format, const std::vector<Array>& values) {
  const Scope scope("debug::check", condition.where);
  bind_all({Primitive::check, parse(format, values.size())}, concat(Arrays{all(condition)}, values));
}

}  // namespace ramie::debug
