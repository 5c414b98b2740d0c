#include <xxhash.h>

#include <nlohmann/json.hpp>

#include "core/base/error.h"
#include "core/base/intern.h"
#include "runtime/module.h"

// A module's bytes are "RAMIE\0", a 16-bit version, the XXH3 hash of the rest, and then CBOR. There a struct is a map
// of its fields, and primitives and dtypes go by their names.

namespace ramie::detail {
namespace {

using Cbor = nlohmann::json;

struct ModuleHeader {
  std::array<char, 6> magic = {'R', 'A', 'M', 'I', 'E', '\0'};
  std::uint16_t version = 1;
  std::uint64_t checksum = 0;
};

/// Writes a value into a tree or reads it back, so that the two cannot drift apart.
template <bool Writes>
struct Archive {
  using Node = std::conditional_t<Writes, Cbor, const Cbor>;

  static void field(Node& node, const std::string& name, auto& value) {
    if constexpr (Writes)
      visit(node[name], value);
    else
      visit(node.at(name), value);
  }

  /// Through a form that can be stored.
  template <class T>
  static void as(Node& node, T& value, const auto& store, const auto& restore) {
    decltype(store(value)) stored{};
    if constexpr (Writes) stored = store(value);
    visit(node, stored);
    if constexpr (!Writes) value = restore(stored);
  }

  template <class Table>
  static auto row_named(const Table& table, const std::string& name) {
    const auto row = std::ranges::find_if(table, [&](const auto& each) { return each.name == name; });
    if (row == std::end(table)) fail("it uses {:?}, which this version of Ramie lacks", name);
    return row - std::begin(table);
  }

  static void visit(Node& node, Primitive& primitive) {
    as(
        node, primitive, [](Primitive x) { return std::string(name_of(x)); },
        [](const std::string& name) { return static_cast<Primitive>(row_named(kPrimitives, name)); });
  }

  static void visit(Node& node, DType& dtype) {
    as(
        node, dtype, [](DType x) { return std::string(name_of(x)); },
        [](const std::string& name) { return kDTypes[row_named(kDTypes, name)].dtype; });
  }

  static void visit(Node& node, Type& type) {
    field(node, "dtype", type.dtype);
    field(node, "shape", type.shape);
  }

  static void visit(Node& node, SourceLocation& where) {
    std::string file = Writes && where.file ? where.file : "";
    field(node, "file", file);
    field(node, "line", where.line);
    if (!Writes) where.file = file.empty() ? nullptr : interned(file, file)->c_str();
  }

  static void visit(Node& node, Step::Library& call) {
    const Scope scope(call.op.name(), call.where, Scope::Kind::replay);
    visit_fields(node, call);
  }

  template <class Attr>
  static Attr& attributes_of(Operation& op) {
    return Writes ? std::get<Attr>(op.attributes) : op.attributes.emplace<Attr>();
  }

  static void visit(Node& node, Operation& op) {
    field(node, "primitive", op.primitive);
    switch (op.primitive) {
      case Primitive::matmul: return;
      case Primitive::scatter: return visit(node, attributes_of<attr::Scatter>(op));
      case Primitive::convolution: return visit(node, attributes_of<attr::Convolution>(op));
      case Primitive::factorize: return visit(node, attributes_of<attr::Factorize>(op));
      case Primitive::triangular_solve: return visit(node, attributes_of<attr::Triangular>(op));
      case Primitive::fft: return visit(node, attributes_of<attr::Fft>(op));
      case Primitive::print:
      case Primitive::check: {
        auto& message = attributes_of<attr::Message>(op);
        if (message.printer) break;
        field(node, "pieces", message.pieces);
        return field(node, "index_error", message.index_error);
      }
      default: break;
    }
    fail("this calls back into the program that traced it, so the function cannot be saved");
  }

  /// As bytes, which need be no UTF-8.
  static void visit(Node& node, std::string& text) {
    if constexpr (Writes)
      node = Cbor::binary({text.begin(), text.end()});
    else
      text.assign(node.get_binary().begin(), node.get_binary().end());
  }

  template <class T>
  static void visit(Node& node, std::optional<T>& maybe) {
    if (Writes ? maybe.has_value() : !node.is_null()) visit(node, maybe ? *maybe : maybe.emplace());
  }

  /// New alternatives go last.
  template <class... Kinds>
  static void visit(Node& node, std::variant<Kinds...>& choice) {
    size_t kind = choice.index();
    field(node, "kind", kind);
    if constexpr (!Writes) choice = std::array{std::variant<Kinds...>(Kinds{})...}.at(kind);
    std::visit([&](auto& chosen) { visit(node, chosen); }, choice);
  }

  static void visit(Node& /*node*/, Step::Wait& /*nothing*/) {}

  template <class T>
  static void visit_fields(Node& node, T& record) {
    std::string_view names = T::ramie_field_names();
    const auto next_name = [&] {
      std::string name(names.substr(0, names.find(',')));
      names.remove_prefix(std::min(names.size(), name.size() + 2));
      return name;
    };
    record.ramie_fields()([&](auto&... each) { (field(node, next_name(), each), ...); });
  }

  template <class T>
  static void visit(Node& node, T& value) {
    if constexpr (requires { value.ramie_fields(); }) {
      visit_fields(node, value);
    } else if constexpr (requires { value[size_t{0}] = value[size_t{0}]; } && !is_instance<T, std::map>) {
      if constexpr (Writes) node = Cbor::array_t(value.size());
      if constexpr (requires { value.resize(0); }) value.resize(node.size());
      for (size_t i = 0; i < value.size(); ++i) visit(node.at(i), value[i]);
    } else if constexpr (Writes) {
      node = value;
    } else {
      node.get_to(value);
    }
  }
};

template <class T>
std::string encoded(const T& value) {
  Cbor tree;
  Archive<true>::visit(tree, const_cast<T&>(value));  // Writing changes nothing.
  std::string body;
  Cbor::to_cbor(tree, body);
  const ModuleHeader header{.checksum = XXH3_64bits(body.data(), body.size())};
  return std::string(reinterpret_cast<const char*>(&header), sizeof header) + body;
}

template <class T>
T decoded(std::string_view bytes) try {
  const ModuleHeader expected;
  ModuleHeader header{.magic = {}};
  if (bytes.size() >= sizeof header) std::memcpy(&header, bytes.data(), sizeof header);
  if (header.magic != expected.magic) fail("it is not a compiled function of Ramie's");
  if (header.version != expected.version)
    fail("it has version {} of the format, and this Ramie reads version {}", header.version, expected.version);
  bytes.remove_prefix(sizeof header);
  if (header.checksum != XXH3_64bits(bytes.data(), bytes.size())) fail("it is damaged: its checksum is wrong");
  T value;
  Archive<false>::visit(Cbor::from_cbor(bytes), value);
  return value;
} catch (const std::logic_error& error) {
  fail("it is damaged: {}", error.what());
} catch (const Cbor::exception& error) {
  fail("it is damaged: {}", error.what());
}

}  // namespace

std::string encode(const Module& module) { return encoded(module); }
Module decode_module(std::string_view bytes) { return decoded<Module>(bytes); }
std::string encode(const MachineCode& code) { return encoded(code); }
MachineCode decode_code(std::string_view bytes) { return decoded<MachineCode>(bytes); }

}  // namespace ramie::detail
