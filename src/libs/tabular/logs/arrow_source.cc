#include "libs/tabular/logs/arrow_source.h"

#include <algorithm>
#include <cstring>

#include "libs/tabular/logs/arrow_cells.h"

namespace ramie::detail::tabular {

struct FrameData {
  OwnedArrow<ArrowSchema> schema;
  std::deque<OwnedArrow<ArrowArray>> batches;
};

namespace {

/// Rows that come as batches of Arrow's.
class ArrowSource : public Source {
 public:
  std::string place_of(int64_t line) const override { return fmt::format("{}: row {}", name, line); }

 protected:
  ArrowSource(std::string own_name, const Reading& reading, int64_t first_line)
      : Source(std::move(own_name)), first_line_(first_line) {
    decimal = reading.decimal_beside_types();
  }

  void set_header(const ArrowSchema& schema) {
    if (schema.format != std::string_view("+s")) refuse<InputError>("{} is one column, and not a table", name);
    if (std::cmp_greater(schema.n_children, kMostColumns))
      refuse<InputError>("{}: a file may have {} columns, and this has {}", name, kMostColumns, schema.n_children);
    for (const ArrowSchema* column : std::span(schema.children, schema.n_children)) {
      const std::string_view own = column->name ? trimmed(column->name) : "";
      if (!is_utf8(std::string(own)))
        refuse<InputError>("{}: the name of column {} is not UTF-8", name, header.size() + 1);
      header.emplace_back(own.starts_with("__index_level_") ? "" : own);  // That of pandas has no name in CSV either.
      declared.push_back(column->dictionary ? Declared::category
                         : is_text(*column) ? Declared::text
                                            : Declared::nothing);
    }
  }

  /// `columns` are positions among the batch's.
  void cut(const ArrowSchema& schema, const ArrowArray& batch, std::span<const size_t> columns, int64_t first,
           TakeChunk take) {
    std::vector<Cells> cells(columns.size());
    for (size_t i = 0; i < columns.size(); ++i) {
      if (columns[i] == kAbsent) continue;
      const ArrowSchema& type = *schema.children[columns[i]];
      try {
        cells[i] = cells_of(type, *batch.children[columns[i]], decimal);
      } catch (const BadRow& cause) {
        refuse<InputError>("{}: column {}: {}; leave it out with --ignore", name, in_quotes(type.name), cause.what());
      }
    }
    Chunk chunk(columns.size());
    for (int64_t begin = 0; begin < batch.length; begin += kRowsInChunk, chunk.clear()) {
      const int64_t count = std::min<int64_t>(kRowsInChunk, batch.length - begin);
      for (int64_t row = first + begin; row < first + begin + count; ++row)
        chunk.places.push_back({0, first_line_ + row, row, decimal});
      for (size_t i = 0; i < columns.size(); ++i) {
        chunk.columns[i].resize(count);
        if (cells[i]) cells[i](batch.offset + begin, chunk.columns[i], chunk);
      }
      take(chunk);
    }
  }

 private:
  int64_t first_line_;
};

class FrameSource final : public ArrowSource {
 public:
  FrameSource(const Frame& frame, const Reading& reading) : ArrowSource("the frame", reading, 0), data_(frame.data) {
    set_header(data_->schema);
    for (const ArrowArray& batch : data_->batches) size += batch.length;
  }

  int64_t read(std::span<const size_t> columns, FunctionRef<bool(size_t)> /*wants_group*/, TakeChunk take) override {
    for (int64_t first = 0; const ArrowArray& batch : data_->batches)
      cut(data_->schema, batch, columns, std::exchange(first, first + batch.length), take);
    return size;
  }

 private:
  std::shared_ptr<const FrameData> data_;
};

/// It is open only while it is read, since a folder may have thousands.
class ArrowFileSource final : public ArrowSource {
 public:
  ArrowFileSource(const std::string& path, ArrowFile::Kind kind, const Reading& reading)
      : ArrowSource(path, reading, 1), kind_(kind) {
    with_file([&](ArrowFile& file) {
      OwnedArrow<ArrowSchema> schema;
      file.export_schema(&schema);
      set_header(schema);
      if (kind == ArrowFile::Kind::parquet) groups = file.groups();
    });
  }

  int64_t read(std::span<const size_t> columns, FunctionRef<bool(size_t)> wants_group, TakeChunk take) override {
    std::vector<int> wanted;
    for (size_t i = 0; i < header.size(); ++i) {
      if (std::ranges::count(columns, i) > 0) wanted.push_back(static_cast<int>(i));
    }
    std::vector<size_t> positions;
    for (const size_t i : columns)
      positions.push_back(i == kAbsent ? i : std::ranges::find(wanted, static_cast<int>(i)) - wanted.begin());
    rows_ = 0;
    with_file([&](ArrowFile& file) {
      for (int group = 0; const int64_t count : file.groups()) {
        const int64_t end = rows_ + count;
        if (count < 0 || wants_group(group)) {
          file.read(group, wanted, [&](const ArrowSchema& schema, const ArrowArray& batch) {
            cut(schema, batch, positions, rows_, take);
            rows_ += batch.length;
          });
          if (count >= 0 && rows_ != end) throw ArrowFile::Fault("its row group ends early");
        }
        rows_ = std::max(rows_, end), ++group;
      }
    });
    return rows_;
  }

 private:
  void with_file(FunctionRef<void(ArrowFile&)> use) const {
    const char* format = kind_ == ArrowFile::Kind::parquet ? "Parquet" : "Arrow";
    OpenArrowFile open = nullptr;
    try {
      open = arrow_plug_in();
    } catch (const Error& error) {
      refuse<InputError>(
          "{} is {}, which needs Arrow. With the wheel, run pip install 'ramie[arrow]'; from source, install "
          "libparquet or pyarrow and build again\n({})",
          name, format, error.what());
    }
    try {
      use(*open(name, kind_));
    } catch (const ArrowFile::Fault& fault) {
      refuse<InputError>("{}: cannot read it as {}: {}", rows_ < 0 ? name : place_of(rows_ + 1) + " or soon after",
                         format, fault.what());
    }
  }

  ArrowFile::Kind kind_;
  int64_t rows_ = -1;  ///< That have been read.
};

}  // namespace

SourcePtr open_frame(const Frame& frame, const Reading& reading) {
  return std::make_unique<FrameSource>(frame, reading);
}

SourcePtr open_arrow_file(const std::string& path, ArrowFile::Kind kind, const Reading& reading) {
  return std::make_unique<ArrowFileSource>(path, kind, reading);
}

}  // namespace ramie::detail::tabular

namespace ramie::tabular {

using namespace detail::tabular;

Frame::Frame(ArrowArrayStream* stream) {
  if (!stream || !stream->release) throw InputError("the frame's stream has been read already");
  detail::OwnedArrow<ArrowArrayStream> own;
  std::swap<ArrowArrayStream>(own, *stream);
  const auto check = [&](int code) {
    if (code != 0)
      refuse<InputError>("cannot read the frame: {}",
                         own.get_last_error(&own) ? own.get_last_error(&own) : std::strerror(code));
  };
  const auto read = std::make_shared<FrameData>();
  check(own.get_schema(&own, &read->schema));
  do {
    check(own.get_next(&own, &read->batches.emplace_back()));
  } while (read->batches.back().release);
  read->batches.pop_back();
  data = read;
}

}  // namespace ramie::tabular
