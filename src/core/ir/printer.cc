#include <fmt/ranges.h>

#include "core/base/error.h"
#include "core/ir/program.h"

namespace ramie::detail {
namespace {

std::string declarations(const Program& program, const Vars& vars) {
  std::vector<std::string> parts;
  for (const Var var : vars) {
    parts.push_back(fmt::format("%{}: {}{}", var, program.type(var).weak ? "~" : "", to_string(program.type(var))));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string uses(const Vars& vars) { return vars.empty() ? "" : fmt::format(" %{}", fmt::join(vars, ", %")); }

void print(const Program& program, const std::string& indent, std::string& text) {
  text += fmt::format("({}) {{\n", declarations(program, program.inputs()));
  for (const Node& node : program.nodes()) {
    text += indent + "  ";
    if (!node.outputs.empty()) text += declarations(program, node.outputs) + " = ";
    text += node.op.name();
    if (node.op.attributes.index() != 0) text += "{" + node.op.attributes_to_string() + "}";
    text += uses(node.inputs);
    for (const ProgramPtr& inner : node.op.programs) print(*inner, indent + "  ", text += " ");
    text += "\n";
  }
  text += fmt::format("{0}  return{1}\n{0}}}", indent, uses(program.outputs()));
}

}  // namespace

std::string to_string(const Program& program) {
  std::string text = "program";
  print(program, "", text);
  return text + "\n";
}

}  // namespace ramie::detail
