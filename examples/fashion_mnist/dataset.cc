#include "dataset.h"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <zlib.h>

namespace fashion_mnist {
namespace {

constexpr std::int64_t kSide = 28;
constexpr std::int64_t kMostItems = 1 << 20;

/// An IDX file of bytes is a mark with its rank, its sizes, and the bytes. `item` is the shape after the first axis.
ramie::Array read_idx(const std::filesystem::path& file, const ramie::Shape& item) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> stream(gzopen(file.c_str(), "rb"), gzclose);
  if (!stream)
    throw std::runtime_error(
        fmt::format("cannot open {}; install dataset-fashion-mnist, or give --data", file.string()));
  const auto require = [&](bool holds) {
    if (!holds)
      throw std::runtime_error(fmt::format("{} is damaged, or is not of Fashion-MNIST's kind", file.string()));
  };
  const auto read_word = [&]() -> std::size_t {
    std::uint32_t word = 0;
    require(gzfread(&word, sizeof word, 1, stream.get()) == 1);
    return ntohl(word);
  };
  require(read_word() == 0x801 + item.size());
  std::size_t size = read_word();
  require(size > 0 && size <= kMostItems);
  ramie::Shape shape = {static_cast<std::int64_t>(size)};
  for (const std::size_t expected : item) {
    require(read_word() == expected);
    size *= shape.emplace_back(expected);
  }
  std::vector<std::uint8_t> bytes(size);
  require(gzfread(bytes.data(), 1, size, stream.get()) == size && gzgetc(stream.get()) < 0 && gzeof(stream.get()));
  return ramie::array(std::move(bytes), shape);
}

}  // namespace

Dataset read_dataset(const std::filesystem::path& folder, const std::string& part) {
  Dataset data{read_idx(folder / (part + "-images-idx3-ubyte.gz"), {kSide, kSide}),
               read_idx(folder / (part + "-labels-idx1-ubyte.gz"), {})};
  if (data.images.shape(0) != data.labels.shape(0))
    throw std::runtime_error("the images and labels of " + part + " differ in number");
  return data;
}

}  // namespace fashion_mnist
