#pragma once

#include "libs/tabular/folder.h"
#include "ramie/export.h"

namespace ramie::detail::tabular {

/// The fixed sizes of an exported model's inputs.
struct ExportSizes {
  std::int64_t rows = 1;
  std::int64_t text_bytes = 64;  ///< With the zero at the end.
  std::int64_t bag_items = 32;
};

/// A function from a field for each column to the `probability` of each row. Gives the header's path.
std::filesystem::path export_model(const Model& model, const ExportOptions& options, const ExportSizes& sizes);

}  // namespace ramie::detail::tabular
