#include <fmt/ranges.h>

#include <charconv>

#include "libs/io/zip.h"
#include "ramie/ops.h"

namespace ramie::io {

using namespace detail;

namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr size_t kHeaderLimit = 10000;  // NumPy's own.
constexpr size_t kAlignment = 64;

/// NumPy's code for a dtype, such as "f4". It has none for bfloat16 or keys.
std::string code_of(const DTypeTraits& traits) {
  return traits.dtype == bfloat16 || traits.dtype == prng_key
             ? ""
             : fmt::format("{}{}", traits.name[0], itemsize(traits.dtype));
}

/// The header is the text of a Python dict.
class Header {
 public:
  Header(const InputFile& file, std::string text) : file_(file), text_(std::move(text)) {
    std::erase_if(text_, [](char c) { return c == ' ' || c == '\n'; });
    std::ranges::replace(text_, '"', '\'');
  }

  /// What stands between `open` and `close` after a key.
  std::string_view value(std::string_view key, std::string_view open, std::string_view close) const {
    const std::string before = fmt::format("'{}':{}", key, open);
    const size_t begin = text_.find(before);
    const size_t end = begin == std::string::npos ? begin : text_.find_first_of(close, begin + before.size());
    if (end == std::string::npos) file_.refuse("its header has no plain {}: it is damaged, or holds records", key);
    return std::string_view(text_).substr(begin + before.size(), end - begin - before.size());
  }

  Shape shape() const {
    Shape sizes;
    for (std::string_view rest = value("shape", "(", ")"); !rest.empty();) {
      const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), sizes.emplace_back());
      rest.remove_prefix(end - rest.data());
      if (rest.starts_with('L')) rest.remove_prefix(1);  // From Python 2.
      if (error != std::errc() || (!rest.empty() && rest[0] != ','))
        file_.refuse("it is damaged: its shape cannot be read");
      if (!rest.empty()) rest.remove_prefix(1);
    }
    return sizes;
  }

 private:
  const InputFile& file_;
  std::string text_;
};

}  // namespace

void save_npy(const std::filesystem::path& file, const Operand& x) {
  const Scope scope("io::save_npy", x.where);
  if (code_of(traits_of(x.dtype())).empty()) fail("the format has no {}; use io::save", name_of(x.dtype()));
  std::string header = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                   itemsize(x.dtype()) == 1 ? '|' : '<', code_of(traits_of(x.dtype())),
                                   fmt::join(x.shape(), ", "), x.ndim() == 1 ? "," : "");
  const size_t prefix = kMagic.size() + 4;
  header.resize(ceil_div(prefix + header.size() + 1, kAlignment) * kAlignment - prefix - 1, ' ');
  header += '\n';
  if (header.size() > kHeaderLimit) fail("the format cannot hold {} axes", x.ndim());
  const std::array<char, 4> version_and_length = {1, 0, static_cast<char>(header.size()),
                                                  static_cast<char>(header.size() >> 8)};
  const Elements elements = read(x);
  replace_file(file, [&](WriteAt write) {
    write(0, std::string(kMagic).append(version_and_length.data(), 4) + header);
    write(prefix + header.size(), bytes_of(elements));
  });
}

namespace {

Array read_npy(const InputFile& input) {
  const std::string start = input.text(0, kMagic.size() + 2);
  if (!start.starts_with(kMagic))
    input.refuse("it is {}", start.starts_with("PK") ? "an archive; use load_npz" : "not a .npy file");
  const int version = static_cast<unsigned char>(start[kMagic.size()]);
  if (version < 1 || version > 3) input.refuse("it has format version {}, and Ramie reads 1 to 3", version);
  const std::string length_bytes = input.text(start.size(), version == 1 ? 2 : 4);
  size_t length = 0;
  std::memcpy(&length, length_bytes.data(), length_bytes.size());
  if (length > kHeaderLimit) input.refuse("its header has {} bytes, and the limit is {}", length, kHeaderLimit);
  const Header header(input, input.text(start.size() + length_bytes.size(), length));

  const std::string_view descr = header.value("descr", "'", "'");
  const auto* code = descr.find_first_of("<>|=") == 0 && descr.size() > 1
                         ? std::ranges::find(kDTypes, descr.substr(1), code_of)
                         : std::end(kDTypes);
  if (code == std::end(kDTypes)) input.refuse("it has the dtype {:?}, which Ramie lacks", descr.substr(0, 20));
  const std::string_view order = header.value("fortran_order", "", ",}");
  if (order != "True" && order != "False") input.refuse("it is damaged: its order cannot be read");
  Type type{code->dtype, header.shape()};
  const size_t offset = start.size() + length_bytes.size() + length;
  if (checked_bytes(type) != input.size() - offset)
    input.refuse("it is cut short or damaged: its {} bytes of data are not those of {}", input.size() - offset,
                 to_string(type));

  if (order == "True") std::ranges::reverse(type.shape);
  const Array x = input.array(offset, type, [&](std::span<std::byte> bytes) {
    const size_t width = itemsize(real_dtype(type.dtype));
    for (size_t at = 0; descr[0] == '>' && at < bytes.size(); at += width)
      std::ranges::reverse(bytes.subspan(at, width));
  });
  return order == "True" ? transpose(x) : x;
}

}  // namespace

Array load_npy(const std::filesystem::path& file, SourceLocation where) {
  const Scope scope("io::load_npy", where);
  return read_npy(InputFile(file));
}

NamedArrays load_npz(const std::filesystem::path& file, SourceLocation where) {
  const Scope scope("io::load_npz", where);
  NamedArrays arrays;
  for_each_member(InputFile(file), [&](std::string name, std::string contents) {
    const InputFile member(file / name, std::move(contents));
    if (name.ends_with(".npy")) name.resize(name.size() - 4);
    if (!arrays.emplace(name, read_npy(member)).second) member.refuse("it is there twice");
  });
  return arrays;
}

}  // namespace ramie::io
