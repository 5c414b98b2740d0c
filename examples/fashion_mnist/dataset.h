#pragma once

#include <ramie/array.h>

#include <filesystem>
#include <string>

namespace fashion_mnist {

struct Dataset {
  ramie::Array images;  ///< u8[count, 28, 28]
  ramie::Array labels;  ///< u8[count]
};

/// Reads the part "train" or "t10k" from a folder of gzipped IDX files.
Dataset read_dataset(const std::filesystem::path& folder, const std::string& part);

}  // namespace fashion_mnist
