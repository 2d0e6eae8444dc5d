#include "tools/shell/transfer/import.h"

#include <algorithm>

#include "tools/shell/progress.h"
#include "tools/shell/text.h"
#include "tools/shell/transfer/bson_records.h"
#include "tools/shell/transfer/json_records.h"

namespace sheaf::shell {
namespace {

// JSON in a file that is named otherwise is still JSON, since the first release exported it under any name.
FileType find_type(InputFile& file, const std::string& path) {
  constexpr std::size_t beginning_size = 65536;
  const std::optional<FileType> named = type_by_name(path);
  std::string_view beginning = file.peek(beginning_size);
  if (named == FileType::Bson && (beginning.empty() || beginning.substr(0, 4).find_first_of(
                                                           std::string_view("\0\1", 2)) != std::string_view::npos))
    return *named;
  if (beginning.starts_with(byte_order_mark)) beginning.remove_prefix(byte_order_mark.size());
  beginning.remove_prefix(std::min(beginning.size(), beginning.find_first_not_of(" \t\r\n")));
  if (beginning.empty() || beginning.starts_with('{') || beginning.starts_with('[')) return FileType::Json;
  if (named) return *named;
  const bool has_cells =
      beginning.find_first_of(",;\t") != std::string_view::npos && beginning.find("{\"") == std::string_view::npos;
  return has_cells && path.find(".json") == std::string::npos ? FileType::Csv : FileType::Json;
}

std::unique_ptr<RecordReader> open_reader(InputFile& file, FileType type, CsvOptions csv) {
  if (csv.is_used() && (type == FileType::Json || type == FileType::Bson)) {
    throw std::runtime_error(fmt::format("an option is for CSV, and {} is read as {}: give --type csv", file.name(),
                                         type == FileType::Json ? "JSON" : "BSON"));
  }
  if (type == FileType::Bson) return std::make_unique<BsonRecords>(file);
  check_encoding(file.peek(4), file.name());
  if (type == FileType::Json) return std::make_unique<JsonRecords>(file);
  if (type == FileType::Tsv && csv.delimiter == 0) csv.delimiter = '\t';
  return std::make_unique<CsvRecords>(file, csv);
}

// Stores records in batches, and in the order of the file. So when it stops, all before one line are stored and none
// after it.
class Importer {
 public:
  Importer(const ImportOptions& options, std::string file_name, bool has_lines)
      : options_(options),
        file_name_(std::move(file_name)),
        has_lines_(has_lines),
        collection_(options.collection.open(Target::Use::Create)) {}

  // Returns whether every record was stored.
  bool run(RecordReader& reader, const InputFile& file) {
    try {
      while (!stopped_at_) {
        std::optional<Record> record = reader.next();
        if (!record) break;
        add(*std::move(record));
        if (progress_.is_due()) progress_.show(stored_, file.bytes_read(), file.size());
      }
      flush();
    } catch (const std::exception& error) {
      complain(error.what());
      complain(
          fmt::format("{} Of the records after them, up to {} may have been stored too.", summary(), batch_.size()));
      return false;
    }
    if (options_.drop && !dropped_) complain("No document was read, so the collection was not dropped.");
    complain(summary());
    return refused_ == 0;
  }

 private:
  static constexpr std::size_t batch_records = 1000;
  static constexpr std::size_t batch_bytes = std::size_t{4} << 20;

  void add(Record record) {
    if (!record.fault.empty()) {
      flush();  // The store may refuse an earlier record, and faults are told in order.
      if (!stopped_at_) refuse(record, record.fault);
      return;
    }
    batched_bytes_ += record.document.bson().size();
    batch_.push_back(std::move(record));
    if (batch_.size() == batch_records || batched_bytes_ >= batch_bytes) flush();
  }

  // The collection is not dropped before a record has been read, so that a wrong or empty file costs no data.
  void drop_once() {
    if (options_.drop && !std::exchange(dropped_, true)) collection_.drop();
  }

  Write write_for(const Document& document) const {
    if (!options_.upsert || !document.contains("_id")) return InsertOne{document};
    return ReplaceOne{{{"_id", {{"$eq", document["_id"]}}}}, document, {.upsert = true}};
  }

  void flush() {
    if (batch_.empty()) return;
    drop_once();
    std::vector<Write> writes;
    writes.reserve(batch_.size());
    for (const Record& record : batch_) writes.push_back(write_for(record.document));
    try {
      collection_.bulk_write(writes, {.ordered = !options_.skip_bad});
      stored_ += std::ssize(batch_);
    } catch (const BulkError& error) {
      const BulkError::Report& outcome = error.report();
      if (outcome.failures.empty() || std::ranges::count(outcome.statuses, WriteStatus::Unknown) > 0) throw;
      stored_ += std::ranges::count(outcome.statuses, WriteStatus::Written);
      for (const auto& [position, failure] : outcome.failures) refuse(batch_[position], failure.what());
    }
    batch_.clear();
    batched_bytes_ = 0;
  }

  void refuse(const Record& record, std::string_view reason) {
    const bool spans_lines = record.last_line > record.first_line;
    complain(fmt::format(
        "{}:{}: {}{}", file_name_, record.fault_line, reason,
        spans_lines ? fmt::format(" (the record on lines {} to {})", record.first_line, record.last_line) : ""));
    ++refused_;
    if (!options_.skip_bad) stopped_at_ = record.first_line;
  }

  std::string summary() const {
    const std::string stored = fmt::format("Stored {} in {}.", counted(stored_, "document"), full_name(collection_));
    if (stopped_at_) {
      return fmt::format("{} Record {}{} and all after it were not stored: --skip-bad goes on past such a one.", stored,
                         stored_ + 1, has_lines_ ? fmt::format(", on line {},", *stopped_at_) : "");
    }
    return refused_ == 0 ? stored : fmt::format("{} Skipped the {} above.", stored, counted(refused_, "bad record"));
  }

  void complain(std::string_view message) const {
    progress_.erase();
    report(message);
  }

  const ImportOptions& options_;
  const std::string file_name_;
  const bool has_lines_;
  const Collection collection_;
  Progress progress_;
  std::vector<Record> batch_;
  std::size_t batched_bytes_ = 0;
  std::int64_t stored_ = 0;
  std::int64_t refused_ = 0;
  std::optional<std::int64_t> stopped_at_;  // The line at which the import stopped.
  bool dropped_ = false;
};

}  // namespace

int run_import(const ImportOptions& options) {
  InputFile file(options.file);
  const FileType type = options.type ? *options.type : find_type(file, options.file);
  const std::unique_ptr<RecordReader> reader = open_reader(file, type, options.csv);
  return Importer(options, file.name(), type != FileType::Bson).run(*reader, file) ? 0 : 1;
}

}  // namespace sheaf::shell
