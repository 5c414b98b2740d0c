#include <ramie/device.h>

#include "commands.h"
#include "out_folder.h"

// The commands that need no log.

namespace ramie::app {

namespace fs = std::filesystem;

namespace {

std::string contents_of(const Column& column) {
  std::string values = fmt::format("{} frequent values", column.vocabulary.size());
  switch (column.role) {
    case Column::Role::number: return fmt::format("{} buckets and {}", column.buckets(), values);
    case Column::Role::vector: return fmt::format("of {} numbers", column.centers.size());
    case Column::Role::time: return fmt::format("{} periods, the hour and the day of the week", column.buckets());
    case Column::Role::bag:
      return column.separator == kBrackets ? "in brackets, with " + values
                                           : fmt::format("split at {:?}, with {}", column.separator, values);
    case Column::Role::category: break;
  }
  return values;
}

}  // namespace

std::string describe(const Schema& schema) {
  size_t width = 0;
  for (const Column& column : schema.columns) width = std::max(width, in_quotes(column.name).size());
  std::string text = fmt::format("predicts whether {} is {} rather than {}, from\n", in_quotes(schema.label),
                                 in_quotes(schema.positive), in_quotes(schema.negative));
  for (const Column* column : in_file_order(schema.columns))
    text +=
        fmt::format("  {:{}}  {:8}  {}\n", in_quotes(column->name), width, name_of(column->role), contents_of(*column));
  return text;
}

void inspect(const std::string& folder) {
  Schema schema = load_model(folder).schema;  // Reading the weights too checks all of it.
  int64_t rows = 0;
  for (const Column& column : schema.columns) rows += column.rows();
  const auto& [kind, width, is_quantized] = schema.architecture;
  say(stdout, "{}\n{} with a linear part; its tables have {} rows of {} {}", describe(schema), kind, rows, width,
      is_quantized ? "int8" : "float32");
  say(stdout, "validation: {}", schema.notes["validation"]);
  if (fs::exists(fs::path(folder) / kCheckpoint))
    say(stdout, "its training has not finished; --resume goes on with it");
}

void quantize(const std::string& folder, const std::string& out, bool overwrite) {
  auto [schema, network] = load_model(folder);
  if (schema.architecture.is_quantized) refuse(Exit::bad_folder, "{} is quantized already", folder);
  const OutFolder held(out);
  if (!overwrite) held.require_vacant("--overwrite");
  network.tables() = network.tables().quantize();
  schema.architecture.is_quantized = true;
  save_model(out, schema, network);
  say(stdout, "{} has the model with int8 tables", out);
}

void export_folder(const std::string& folder, const ExportOptions& options, const ExportSizes& sizes) {
  say(stdout, "{} declares the model", export_model(load_model(folder), options, sizes).string());
}

void list_devices() {
  distributed::initialize();
  for (const Device device : devices()) say(stdout, "{}  in process {}", device.name(), device.process_index());
  for (const char* kind : {"cuda", "opencl"}) {
    try {
      for (const Device device : devices(kind)) say(stdout, "{}  {}", device.name(), device.model());
    } catch (const Error& error) {
      say(stderr, "{}: {}", kind, error.what());
    }
  }
}

}  // namespace ramie::app
