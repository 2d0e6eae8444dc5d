#pragma once

#include <optional>
#include <string>

#include "engine/base/file.h"
#include "query/exec/document_source.h"
#include "query/exec/row_batch.h"
#include "query/exec/sort/memory_budget.h"

namespace sheaf::query {

// Bytes that are written once and then read many times: in memory up to its MemoryBudget, and the rest in a file.
class Spool {
 public:
  // One position in a spool that is no longer being written. What it returns is valid until its next call.
  class Reader {
   public:
    static constexpr std::size_t sequential = 64 * 1024;

    explicit Reader(const Spool& spool, std::size_t read_ahead = sequential) : spool_(spool), read_ahead_(read_ahead) {}

    std::string_view read(std::uint64_t offset, std::size_t size);

    // These two need a spool of documents.
    bson::DocumentView document_at(std::uint64_t offset);
    std::optional<bson::DocumentView> next();

    std::optional<Row> next_row();  // Needs a spool of rows. A row's metadata lies right after its document.

   private:
    const Spool& spool_;
    std::size_t read_ahead_;
    std::uint64_t next_offset_ = 0;
    std::uint64_t buffer_offset_ = 0;
    std::string buffer_;
  };

  explicit Spool(QueryContext& context) : context_(context) {}

  // Returns the offset of the bytes.
  std::uint64_t append(std::string_view bytes);
  void append_row(const Row& row);  // With its metadata.
  void clear();

  std::uint64_t size() const { return tail_offset_ + tail_.size(); }

  // The documents in it. The source refers to the spool.
  DocumentSource documents() const;

 private:
  QueryContext& context_;
  MemoryBudget budget_{context_};
  // The bytes are those of these three in turn. The first two are empty until the budget is full.
  std::string head_;
  std::optional<File> file_;
  std::string tail_;
  std::uint64_t tail_offset_ = 0;
  std::string row_;
};

}  // namespace sheaf::query
