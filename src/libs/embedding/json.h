#pragma once

#include <nlohmann/json.hpp>

#include "libs/embedding/tables/type.h"

namespace ramie::detail {

using Json = nlohmann::json;

Json to_json(const embedding::Sharding& sharding);
Json to_json(const TableData& table);
/// Throws one of `Json`'s exceptions, or an `Error`.
embedding::Sharding sharding_from(const Json& json);
/// Throws an `Error` unless its text is UTF-8.
std::string text_of(const Json& json, int indent = -1);
/// Throws likewise if it is not JSON, or is nested too deeply for anything of ours.
Json parse_json(const std::string& text);

}  // namespace ramie::detail
