#include "runtime/memory_report.h"

#include "core/base/error.h"

namespace ramie {

StoredValue detail::describe_value(const Type& type, const Node* producer) {
  return {type.shape,
          type.dtype,
          type.bytes(),
          name_of(type.placement.memory),
          "",
          producer ? fmt::format("{} at {}", name_of(producer->op.primitive), to_string(producer->where)) : ""};
}

std::string to_string(const StoredValue& value) {
  return fmt::format("{}, {} bytes on the {}: {}{}", to_string(detail::Type{value.dtype, value.shape}), value.bytes,
                     value.place, value.name.empty() ? "" : '"' + value.name + "\", ", value.source);
}

std::string to_string(const MemoryReport& report) {
  std::string text;
  for (const auto& [place, peak] : report.peak_bytes) {
    text += fmt::format("{}: a peak of {} bytes, with {} of arguments, {} of results and {} of working memory\n", place,
                        peak, report.argument_bytes.at(place), report.result_bytes.at(place),
                        report.working_bytes.at(place));
  }
  for (const StoredValue& value : report.largest) text += "  " + to_string(value) + "\n";
  return text;
}

}  // namespace ramie
