#include "cuda_double/ptx.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "cuda_double/device.h"

namespace cuda_double {
namespace {

std::vector<std::string> tokens_of(const std::string& ptx) {
  const auto is_in_word = [](char c) { return std::isalnum(c) || std::strchr("_$%.:-", c); };
  std::vector<std::string> tokens;
  for (size_t at = 0; at < ptx.size();) {
    const size_t start = at++;
    if (ptx.compare(start, 2, "//") == 0) at = ptx.find('\n', at);
    if (std::isspace(ptx[start]) || ptx[start] == '/') continue;
    while (is_in_word(ptx[start]) && is_in_word(ptx[at])) ++at;
    tokens.push_back(ptx.substr(start, at - start));
  }
  return tokens;
}

std::uint64_t number_of(const std::string& text) {
  const bool is_float = text.size() > 2 && std::strchr("fFdD", text[1]);
  return is_float ? std::stoull(text.substr(2), nullptr, 16) : std::stoull(text, nullptr, 0);
}

class Parser {
 public:
  Parser(const std::string& ptx, Module& module) : tokens_(tokens_of(ptx)), module_(module) {
    scopes_ = {{{"%tid.x", {Module::kThread}}, {"%ctaid.x", {Module::kGroup}}, {"%ntid.x", {Module::kGroupSize}}}};
    while (at_ < tokens_.size()) {
      const std::string& word = next();
      if (word == ".entry" || word == ".func") function(word == ".entry");
      if (word == ".global" || word == ".const" || word == ".shared") variable(word);
    }
  }

 private:
  struct Name {
    int value;                             ///< A register.
    std::pair<size_t, size_t> place = {};  ///< In the frame.
  };

  const std::string& next() { return tokens_.at(at_++); }
  bool take(std::string_view token) { return tokens_.at(at_) == token && ++at_ > 0; }

  int number(std::uint64_t value) {
    const auto [entry, is_new] = module_.numbers.try_emplace(value, module_.registers);
    module_.registers += is_new;
    return entry->second;
  }

  const Name& look_up(const std::string& name) const {
    const auto scope =
        std::find_if(scopes_.rbegin(), scopes_.rend(), [&](const auto& each) { return each.contains(name); });
    if (scope != scopes_.rend()) return scope->at(name);
    throw Fault("the PTX has an unknown name: " + name);
  }

  int operand(const std::string& token) {
    return token == "_"                                ? module_.registers++
           : std::isdigit(token[0]) || token[0] == '-' ? number(number_of(token))
                                                       : look_up(token).value;
  }

  /// `.align 4 .b8 name[8] = {1, 2}`, after its state space.
  std::pair<size_t, size_t> variable(const std::string& space) {
    size_t element = 1;
    while (tokens_[at_][0] == '.') {
      if (take(".align"))
        next();
      else
        element = std::stoul(next().substr(2)) / 8;
    }
    const std::string name = next();
    size_t bytes = element;
    if (take("[")) bytes *= number_of(next()), next();
    size_t constant_bytes = module_.constants.size();
    size_t& end = space == ".shared"                       ? module_.shared_bytes
                  : space == ".local" || space == ".param" ? module_.frame_bytes
                                                           : constant_bytes;
    const size_t offset = (end + 15) / 16 * 16;
    end = offset + bytes;
    module_.constants.resize(constant_bytes);
    if (take("=")) {
      for (size_t place = offset; tokens_[at_] != ";"; ++at_) {
        if (!std::isdigit(tokens_[at_].back()) && !std::isdigit(tokens_[at_][0])) continue;
        const std::uint64_t value = number_of(tokens_[at_]);
        std::memcpy(&module_.constants[std::exchange(place, place + element)], &value, element);
      }
    }
    scopes_.back()[name] = {number(offset + (&end == &constant_bytes ? kConstantWindow : 0)), {offset, bytes}};
    return {offset, bytes};
  }

  void function(bool is_entry) {
    Function made;
    scopes_.emplace_back();
    const auto parameters = [&](auto& list) {
      for (bool more = take("("); more && !take(")"); take(",")) {
        const std::string space = next();
        if (!is_entry) {
          list.push_back(variable(space));
          continue;
        }
        while (tokens_[at_][0] == '.' || std::isdigit(tokens_[at_][0])) ++at_;
        scopes_.back()[next()] = {module_.parameters.emplace_back(module_.registers++)};
      }
    };
    parameters(made.results);
    const std::string name = next();
    parameters(made.arguments);
    while (tokens_[at_] != "{" && tokens_[at_] != ";") {
      if (next() == ".maxntid") module_.most_threads = number_of(next());
    }
    if (next() == "{") body(made, is_entry), module_.functions[name] = std::move(made);
    if (is_entry) module_.entry = name;
    scopes_.pop_back();
  }

  void body(Function& function, bool is_entry) {
    std::map<std::string, size_t> labels;
    for (const size_t depth = scopes_.size(); scopes_.size() > depth || !take("}");) {
      const std::string& word = next();
      if (word == "{") {
        scopes_.emplace_back();
      } else if (word == "}") {
        scopes_.pop_back();
      } else if (word.back() == ':') {
        labels[word.substr(0, word.size() - 1)] = function.code.size();
      } else if (word == ".reg") {
        declare_registers();
      } else if (word == ".local" || word == ".shared" || word == ".param") {
        variable(word);
      } else if (word == ".pragma") {
        while (!take(";")) next();
      } else if (word != ";") {
        --at_;
        Instruction& made = function.code.emplace_back(instruction());
        const bool is_parameter = is_entry && made.parts[0] == "ld" &&
                                  std::ranges::count(module_.parameters, made.operands[1]) > 0 && made.has("param");
        if (is_parameter) made.parts = {"mov", "b64"};
      }
    }
    for (Instruction& each : function.code) each.target = each.parts[0] == "bra" ? labels.at(each.label) : 0;
  }

  void declare_registers() {
    next();
    do {
      const std::string name = next();
      if (!take("<")) {
        scopes_.back()[name] = {module_.registers++};
        continue;
      }
      for (std::uint64_t i = number_of(next()); i-- > 0;)
        scopes_.back()[name + std::to_string(i)] = {module_.registers++};
      next();
    } while (take(","));
  }

  Instruction instruction() {
    Instruction made;
    for (size_t i = at_; tokens_[i] != ";"; ++i) made.text += tokens_[i] + " ";
    if (take("@")) made.guard_is_negated = take("!"), made.guard = operand(next());
    const std::string& opcode = next();
    for (size_t start = 0; start <= opcode.size(); start += made.parts.back().size() + 1)
      made.parts.push_back(opcode.substr(start, opcode.find('.', start) - start));
    made.needs_all_threads = made.parts[0].starts_with("bar") || made.parts[0] == "shfl";
    if (made.parts[0] == "bra") made.label = next();
    while (made.parts[0] == "call" && tokens_[at_] != ";") {
      if (!take("("))
        made.label = next();
      else
        while (!take(")"))
          (made.label.empty() ? made.results : made.arguments).push_back(look_up(next()).place), take(",");
      take(",");
    }
    for (int depth = 0; !take(";");) {
      const std::string& token = next();
      depth += (token == "{") - (token == "}");
      if (token == "+")
        made.offset = static_cast<std::int64_t>(number_of(next()));
      else if (token == "," && depth == 0 && made.first_count == 0)
        made.first_count = made.operands.size();
      else if (token == "!")
        throw Fault("the test double has no negated operands: " + made.text);
      else if (token.size() > 1 || !std::strchr("{}[],|", token[0]))
        made.operands.push_back(operand(token));
    }
    return made;
  }

  std::vector<std::string> tokens_;
  size_t at_ = 0;
  Module& module_;
  std::vector<std::map<std::string, Name>> scopes_;
};

}  // namespace

bool Instruction::has(std::string_view part) const { return std::ranges::count(parts, part) > 0; }

Module::Module(const std::string& ptx) { Parser(ptx, *this); }

}  // namespace cuda_double
