#include "tools/shell/import.h"

#include <sys/stat.h>

#include <algorithm>

#include "tools/shell/progress.h"
#include "tools/shell/records.h"
#include "tools/shell/text.h"

namespace sheaf::shell {
namespace {

// Returns the size of a file, or 0 for a pipe.
std::int64_t size_of(std::FILE* file) {
  struct stat status{};
  return fstat(fileno(file), &status) == 0 ? status.st_size : 0;
}

// Stores records in batches, and in the order of the file. So when it stops, all before one line are stored and none
// after it.
class Importer {
 public:
  Importer(const ImportOptions& options, std::string file_name)
      : options_(options), file_name_(std::move(file_name)), collection_(options.collection.open(IfMissing::Create)) {}

  // Returns whether every record was stored.
  bool run(RecordReader& reader, std::int64_t file_size) {
    try {
      while (!stopped_at_) {
        std::optional<JsonRecord> record = reader.next();
        if (!record) break;
        add(*std::move(record));
        progress_.show(stored_, reader.bytes_read(), file_size);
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

  void add(JsonRecord record) {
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
    for (const JsonRecord& record : batch_) writes.push_back(write_for(record.document));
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

  void refuse(const JsonRecord& record, std::string_view reason) {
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
      return fmt::format(
          "{} Record {}, on line {}, and all after it were not stored: --skip-bad goes on past such a one.", stored,
          stored_ + 1, *stopped_at_);
    }
    return refused_ == 0 ? stored : fmt::format("{} Skipped the {} above.", stored, counted(refused_, "bad record"));
  }

  void complain(std::string_view message) const {
    progress_.erase();
    report(message);
  }

  const ImportOptions& options_;
  const std::string file_name_;
  const Collection collection_;
  Progress progress_;
  std::vector<JsonRecord> batch_;
  std::size_t batched_bytes_ = 0;
  std::int64_t stored_ = 0;
  std::int64_t refused_ = 0;
  std::optional<std::int64_t> stopped_at_;  // The line at which the import stopped.
  bool dropped_ = false;
};

}  // namespace

int run_import(const ImportOptions& options) {
  const FilePtr file = open_file(options.file, "r", stdin);
  const std::string file_name = options.file == "-" ? "stdin" : options.file;
  RecordReader reader(file.get(), file_name);
  return Importer(options, file_name).run(reader, size_of(file.get())) ? 0 : 1;
}

}  // namespace sheaf::shell
