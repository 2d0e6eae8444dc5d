#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "sheaf/document.h"

namespace sheaf::shell {

// One document of a file, or what stands in its place. A file of BSON has no lines, and counts its documents instead.
struct Record {
  std::int64_t first_line = 0;
  std::int64_t last_line = 0;
  Document document{};
  std::string fault{};  // What is wrong with the record. It is empty if the record is a document.
  std::int64_t fault_line = 0;
};

// Holds one record at a time.
class RecordReader {
 public:
  virtual ~RecordReader() = default;

  // Returns the next record, or nothing at the end. After a record with a fault, it goes on with the next that it can
  // find.
  virtual std::optional<Record> next() = 0;
};

inline constexpr std::string_view not_utf8_advice =
    "the text is not UTF-8: convert the file, as with iconv -f WINDOWS-1252 -t UTF-8";

}  // namespace sheaf::shell
