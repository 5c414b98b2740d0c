#include <arrow/array.h>
#include <arrow/c/bridge.h>
#include <arrow/io/file.h>
#include <arrow/ipc/reader.h>
#include <arrow/record_batch.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>

#include "ramie/detail/arrow.h"
#include "runtime/plug_ins.h"

namespace ramie::detail {
namespace {

constexpr int64_t kRowsInBatch = 4096;
constexpr int64_t kBufferBytes = 1 << 16;  // For each column, so that no row group is held whole.

void check(const arrow::Status& status) {
  if (!status.ok()) throw ArrowFile::Fault(status.message());
}

template <class T>
T checked(arrow::Result<T> result) {
  check(result.status());
  return *std::move(result);
}

void hand_over(const arrow::RecordBatch& batch, ArrowFile::TakeBatch take) {
  OwnedArrow<ArrowSchema> schema;
  OwnedArrow<ArrowArray> array;
  check(arrow::ExportRecordBatch(batch, &array, &schema));
  take(schema, array);
}

class ParquetFile final : public ArrowFile {
 public:
  explicit ParquetFile(const std::string& path) {
    parquet::ReaderProperties pages;
    pages.enable_buffered_stream();
    pages.set_buffer_size(kBufferBytes);
    pages.set_page_checksum_verification(true);
    parquet::ArrowReaderProperties batches(false);
    batches.set_pre_buffer(false);
    batches.set_batch_size(kRowsInBatch);
    parquet::arrow::FileReaderBuilder builder;
    check(builder.OpenFile(path, false, pages));
    reader_ = checked(builder.properties(batches)->Build());
  }

  void export_schema(ArrowSchema* exported) override {
    std::shared_ptr<arrow::Schema> schema;
    check(reader_->GetSchema(&schema));
    check(arrow::ExportSchema(*schema, exported));
  }

  std::vector<int64_t> groups() override {
    std::vector<int64_t> rows;
    for (int i = 0; i < reader_->num_row_groups(); ++i)
      rows.push_back(reader_->parquet_reader()->metadata()->RowGroup(i)->num_rows());
    return rows;
  }

  void read(int group, std::span<const int> columns, TakeBatch take) override try {
    std::vector<int> leaves;
    for (const int column : columns) add_leaves(reader_->manifest().schema_fields.at(column), leaves);
    const auto batches = checked(reader_->GetRecordBatchReader({group}, leaves));
    while (const auto batch = checked(batches->Next())) {
      // Parquet's reader makes sound offsets, but passes on a dictionary's indices as they are.
      for (const auto& column : batch->columns())
        check(arrow::is_base_binary_like(column->type_id()) ? column->Validate() : column->ValidateFull());
      hand_over(*batch, take);
    }
  } catch (const parquet::ParquetException& error) {
    throw Fault(error.what());
  }

 private:
  static void add_leaves(const parquet::arrow::SchemaField& field, std::vector<int>& leaves) {
    if (field.is_leaf()) leaves.push_back(field.column_index);
    for (const parquet::arrow::SchemaField& child : field.children) add_leaves(child, leaves);
  }

  std::unique_ptr<parquet::arrow::FileReader> reader_;
};

class IpcFile final : public ArrowFile {
 public:
  IpcFile(const std::string& path, bool is_stream) {
    const auto file = checked(arrow::io::ReadableFile::Open(path));
    auto options = arrow::ipc::IpcReadOptions::Defaults();
    options.use_threads = false;
    if (is_stream)
      stream_ = checked(arrow::ipc::RecordBatchStreamReader::Open(file, options));
    else
      file_ = checked(arrow::ipc::RecordBatchFileReader::Open(file, options));
  }

  void export_schema(ArrowSchema* schema) override {
    check(arrow::ExportSchema(stream_ ? *stream_->schema() : *file_->schema(), schema));
  }
  std::vector<int64_t> groups() override { return {-1}; }

  void read(int /*group*/, std::span<const int> columns, TakeBatch take) override {
    for (int i = 0; stream_ || i < file_->num_record_batches(); ++i) {
      const auto batch = checked(stream_ ? stream_->Next() : file_->ReadRecordBatch(i));
      if (!batch) return;
      const auto chosen = checked(batch->SelectColumns({columns.begin(), columns.end()}));
      check(chosen->ValidateFull());
      hand_over(*chosen, take);
    }
  }

 private:
  std::shared_ptr<arrow::RecordBatchReader> stream_;
  std::shared_ptr<arrow::ipc::RecordBatchFileReader> file_;
};

std::unique_ptr<ArrowFile> open_file(const std::string& path, ArrowFile::Kind kind) {
  if (kind == ArrowFile::Kind::parquet) return std::make_unique<ParquetFile>(path);
  return std::make_unique<IpcFile>(path, kind == ArrowFile::Kind::ipc_stream);
}

}  // namespace

extern "C" void* ramie_plug_in() {
  static OpenArrowFile open = open_file;
  return static_cast<void*>(&open);
}

}  // namespace ramie::detail
