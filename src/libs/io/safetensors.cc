#include "libs/io/safetensors.h"

#include <xxhash.h>

#include <nlohmann/json.hpp>
#include <set>

namespace ramie::detail {
namespace {

using Json = nlohmann::json;

constexpr size_t kLengthBytes = 8;
constexpr size_t kHeaderLimit = 16 << 20;
constexpr size_t kRankLimit = 64;
constexpr std::string_view kVersion = "1";
constexpr const char* kMetadataKey = "__metadata__";
constexpr const char* kVersionKey = "ramie.version";
constexpr const char* kChecksumsKey = "ramie.checksums";
constexpr size_t kChecksumDigits = 16;

/// The format's name for a dtype, such as "F32".
std::string stored_name(const DTypeTraits& traits) {
  std::string name(traits.short_name);
  for (char& letter : name) letter = static_cast<char>(std::toupper(letter));
  return name;
}

std::uint64_t seed_of(std::string_view description) { return XXH3_64bits(description.data(), description.size()); }
std::string in_digits(std::uint64_t hash) { return fmt::format("{:016x}", hash); }

std::string hashed(std::string_view description, std::string_view bytes) {
  return in_digits(XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed_of(description)));
}

std::string description_of(const std::string& name, const Type& type) {
  return Json::array({name, stored_name(traits_of(type.dtype)), std::vector(type.shape.begin(), type.shape.end())})
      .dump();
}

std::string checksum(const std::string& name, const Tensor& x) {
  return hashed(description_of(name, *x.type), {x.as<char>(), x.type->bytes()});
}

std::string checksum(const io::Metadata& metadata) { return hashed(Json(metadata).dump(), {}); }

/// The header's entries. With the widest first, each array is aligned.
Json describe(const NamedArrays& arrays) {
  Json header = Json::object();
  size_t offset = 0;
  for (const size_t width : {16, 8, 4, 2, 1}) {
    for (const auto& [name, x] : arrays) {
      if (name == kMetadataKey || x.ndim() > static_cast<int64_t>(kRankLimit))
        fail("the format cannot hold {} as {}", type_name(x), name);
      if (itemsize(x.dtype()) != width) continue;
      const size_t begin = std::exchange(offset, offset + type_of(x).bytes());
      header[name] = {{"dtype", stored_name(traits_of(x.dtype()))},
                      {"shape", std::vector(x.shape().begin(), x.shape().end())},
                      {"data_offsets", {begin, offset}}};
    }
  }
  return header;
}

/// Takes the header event by event, and stops at the first that cannot belong to one. So no document is built, however
/// deep or wide the text.
class HeaderReader final : public Json::json_sax_t {
 public:
  HeaderReader(const InputFile& file, std::map<std::string, SafetensorsFile::Entry>& entries, io::Metadata& metadata)
      : file_(file), entries_(entries), metadata_(metadata) {}

  /// We write an entry's fields in the order of their names, and the format's own library begins with the dtype.
  bool is_rewritten = false;

  bool start_object(size_t /*size*/) override {
    if (is_extra_) return ++ignored_depth_ <= kRankLimit || unexpected();
    fields_.clear();
    return ++depth_ <= 2 || unexpected();
  }
  bool end_object() override {
    if (ignored_depth_ > 0) return --ignored_depth_, true;
    if (depth_-- == 2 && !in_metadata() && fields_.size() != 3) refuse("lacks its dtype, shape or data_offsets");
    is_extra_ = false;
    return true;
  }
  bool key(std::string& text) override {
    if (ignored_depth_ > 0) return true;
    (depth_ == 1 ? name_ : field_) = text;
    is_extra_ = depth_ == 2 && !in_metadata() && text != "dtype" && text != "shape" && text != "data_offsets";
    if (is_extra_) return true;
    is_rewritten = is_rewritten || (depth_ == 2 && !in_metadata() && fields_.empty() && text == "dtype");
    if (depth_ == 1 && (in_metadata() ? std::exchange(saw_metadata_, true) : !entries_.try_emplace(name_).second))
      refuse("is there twice");
    if (depth_ == 2 && (in_metadata() ? metadata_.contains(field_) : !fields_.insert(field_).second))
      refuse("has a key twice");
    return true;
  }
  bool string(std::string& text) override {
    if (is_extra_) return true;
    if (depth_ != 2 || (!in_metadata() && field_ != "dtype")) return unexpected();
    if (in_metadata()) return metadata_.emplace(field_, std::move(text)).second;
    const auto* found = std::ranges::find(kDTypes, text, stored_name);
    if (found == std::end(kDTypes))
      entries_[name_].foreign_dtype = fmt::format("{:.40}", text.empty() ? "\"\"" : text);
    else
      entries_[name_].type.dtype = found->dtype;
    return true;
  }

  bool start_array(size_t /*size*/) override {
    if (is_extra_) return ++ignored_depth_ <= kRankLimit || unexpected();
    numbers_ = {};
    return (depth_++ == 2 && !in_metadata() && (field_ == "shape" || field_ == "data_offsets")) || unexpected();
  }
  bool number_unsigned(std::uint64_t value) override {
    if (is_extra_) return true;
    if (depth_ != 3) return unexpected();
    if (numbers_.size() == kRankLimit) refuse(fmt::format("has more than {} axes", kRankLimit));
    if (value > INT64_MAX) refuse("has a size or an offset that overflows");
    numbers_.push_back(static_cast<int64_t>(value));
    return true;
  }
  bool end_array() override {
    if (ignored_depth_ > 0) return --ignored_depth_, true;
    --depth_;
    SafetensorsFile::Entry& entry = entries_[name_];
    if (field_ == "shape") return entry.type.shape = numbers_, true;
    if (numbers_.size() != 2) refuse("needs two offsets");
    std::tie(entry.begin, entry.end) = std::pair{numbers_[0], numbers_[1]};
    return true;
  }

  bool null() override { return is_extra_ || (depth_ == 1 && in_metadata()) || unexpected(); }
  bool boolean(bool /*value*/) override { return is_extra_ || unexpected(); }
  bool number_integer(int64_t /*value*/) override {
    if (!is_extra_) refuse("has a negative size or offset");
    return true;
  }
  bool number_float(double /*value*/, const std::string& /*text*/) override {
    if (!is_extra_) refuse("has a number that is not whole, or overflows");
    return true;
  }
  bool binary(Json::binary_t& /*value*/) override { return unexpected(); }
  bool parse_error(size_t position, const std::string& /*token*/, const Json::exception& /*error*/) override {
    file_.refuse("it is damaged: its header stops being JSON at byte {}", kLengthBytes + position);
  }

 private:
  bool in_metadata() const { return name_ == kMetadataKey; }
  [[noreturn]] void refuse(std::string_view cause) const { file_.refuse("the entry {:.200} {}", name_, cause); }
  [[noreturn]] bool unexpected() const { refuse("has something that the format does not allow"); }

  const InputFile& file_;
  std::map<std::string, SafetensorsFile::Entry>& entries_;
  io::Metadata& metadata_;
  int depth_ = 0;
  size_t ignored_depth_ = 0;
  bool is_extra_ = false;  ///< Within the value of a field that the format does not define.
  bool saw_metadata_ = false;
  std::string name_, field_;
  std::set<std::string> fields_;
  Shape numbers_;
};

}  // namespace

SafetensorsFile::SafetensorsFile(const std::filesystem::path& path) : file_(path) {
  const std::string start = file_.text(0, kLengthBytes + 1);
  if (start.back() != '{' && !std::isspace(static_cast<unsigned char>(start.back())))
    file_.refuse("it is not a safetensors file");
  std::uint64_t length = 0;
  std::memcpy(&length, start.data(), kLengthBytes);
  if (length > kHeaderLimit) file_.refuse("its header has {} bytes, and the limit is {}", length, kHeaderLimit);
  const std::string header = file_.text(kLengthBytes, length);
  // The parser would take a null character for the end of the text.
  if (header.find('\0') != std::string::npos) file_.refuse("it is damaged: its header is not text");
  HeaderReader reader(file_, entries_, metadata_);
  Json::sax_parse(header, &reader);
  data_start_ = kLengthBytes + length;
  take_own_metadata(reader.is_rewritten);
  check_offsets();
}

void SafetensorsFile::take_own_metadata(bool is_rewritten) {
  const auto version = metadata_.extract(kVersionKey);
  const auto checksums = metadata_.extract(kChecksumsKey);
  if (is_rewritten || (!version && !checksums)) return;  // Another program wrote it, perhaps with our metadata.
  if (version && version.mapped() != kVersion)
    file_.refuse("it has format version {:.20}, and this Ramie reads version {}; use a newer one", version.mapped(),
                 kVersion);
  if (!version || !checksums || checksums.mapped().size() != kChecksumDigits * (entries_.size() + 1) ||
      !checksums.mapped().starts_with(checksum(metadata_))) {
    file_.refuse("it is damaged: its metadata does not match its checksums");
  }
  for (size_t at = 0; auto& [name, entry] : entries_)
    entry.checksum = checksums.mapped().substr(at += kChecksumDigits, kChecksumDigits);
}

void SafetensorsFile::check_offsets() const {
  std::vector<std::tuple<size_t, size_t, std::string_view>> spans;
  for (const auto& [name, entry] : entries_) {
    if (entry.end < entry.begin ||
        (entry.foreign_dtype.empty() && checked_bytes(entry.type) != entry.end - entry.begin))
      file_.refuse("{} is {}, which does not fill its bytes from {} to {}", name, to_string(entry.type), entry.begin,
                   entry.end);
    spans.emplace_back(entry.begin, entry.end, name);
  }
  std::ranges::sort(spans);
  size_t covered = 0;
  for (const auto& [begin, end, name] : spans) {
    if (begin != covered)
      file_.refuse("{} {}", name, begin < covered ? "overlaps the array before it" : "has a gap before it");
    covered = end;
  }
  if (const size_t present = file_.size() - data_start_; covered != present)
    file_.refuse("it is {}: its arrays take {} bytes, and it has {}", covered > present ? "cut short" : "too long",
                 covered, present);
}

const SafetensorsFile::Entry& SafetensorsFile::readable(const std::string& name) const {
  const auto found = entries_.find(name);
  if (found == entries_.end()) file_.refuse("it lacks {:.200}", name);
  if (const std::string& dtype = found->second.foreign_dtype; !dtype.empty())
    file_.refuse("{:.200} has the dtype {}, which Ramie lacks; the others can be read by name", name, dtype);
  return found->second;
}

Array SafetensorsFile::read(const std::string& name) const {
  const Entry& entry = readable(name);
  return file_.array(data_start_ + entry.begin, entry.type, [&](std::span<std::byte> bytes) {
    if (entry.checksum) require_checksum(name, checksum(name, {bytes.data(), &entry.type}));
  });
}

std::shared_ptr<std::byte> SafetensorsFile::map(const std::string& name) {
  constexpr size_t kChunk = 1 << 18;
  const Entry& entry = readable(name);
  if (!mapping_) mapping_ = file_.map();
  if ((data_start_ + entry.begin) % itemsize(real_dtype(entry.type.dtype)) != 0)
    file_.refuse("{} is not aligned", name);
  if (entry.checksum) {
    const std::unique_ptr<XXH3_state_t, XXH_errorcode (*)(XXH3_state_t*)> state(XXH3_createState(), XXH3_freeState);
    XXH3_64bits_reset_withSeed(state.get(), seed_of(description_of(name, entry.type)));
    for (size_t at = entry.begin; at < entry.end; at += kChunk) {
      const std::string chunk = file_.text(data_start_ + at, std::min(kChunk, entry.end - at));
      XXH3_64bits_update(state.get(), chunk.data(), chunk.size());
    }
    require_checksum(name, in_digits(XXH3_64bits_digest(state.get())));
  }
  return {mapping_, mapping_.get() + data_start_ + entry.begin};
}

void SafetensorsFile::require_checksum(const std::string& name, const std::string& found) const {
  if (entries_.at(name).checksum != found) file_.refuse("it is damaged: {} does not match its checksum", name);
}

void save_safetensors(const std::filesystem::path& path, const NamedArrays& arrays, io::Metadata metadata,
                      FunctionRef<Elements(const Array&)> fetch) try {
  for (const auto& [key, text] : metadata) {
    if (key.starts_with("ramie."))
      fail(R"(the metadata cannot have "{}": keys that begin with "ramie." are the format's)", key);
  }
  std::string checksums = checksum(metadata);
  metadata.emplace(kVersionKey, kVersion);
  Json header = describe(arrays);
  const auto header_text = [&] {
    metadata[kChecksumsKey] = fmt::format("{:0<{}}", checksums, kChecksumDigits * (arrays.size() + 1));
    header[kMetadataKey] = metadata;
    std::string text = header.dump();
    text.resize(ceil_div(std::ssize(text), kLengthBytes) * kLengthBytes, ' ');
    return text;
  };
  const std::uint64_t length = header_text().size();
  if (length > kHeaderLimit) fail("the header would have {} bytes, and the limit is {}", length, kHeaderLimit);
  replace_file(path, [&](WriteAt write) {
    for (const auto& [name, x] : arrays) {
      const Elements elements = fetch(x);
      checksums += checksum(name, elements.tensor);
      write(kLengthBytes + length + header[name]["data_offsets"][0].get<size_t>(), bytes_of(elements));
    }
    write(0, std::string(reinterpret_cast<const char*>(&length), kLengthBytes) + header_text());
  });
} catch (const Json::type_error&) {
  fail("paths and metadata must be UTF-8 text");
}

}  // namespace ramie::detail
