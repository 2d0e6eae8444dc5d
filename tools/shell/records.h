#pragma once

#include <cstdint>
#include <cstdio>
#include <optional>
#include <string>

#include "sheaf/document.h"

namespace sheaf::shell {

// One document of a JSON file, or what stands in its place.
struct JsonRecord {
  std::int64_t first_line = 0;
  std::int64_t last_line = 0;
  Document document{};
  std::string fault{};  // What is wrong with the record. It is empty if the record is a document.
  std::int64_t fault_line = 0;
};

// Reads objects of Extended JSON that follow one another, or stand in arrays, laid out in any way. It holds one record
// at a time. It only finds where each ends, and leaves the rest of the syntax to the library.
class RecordReader {
 public:
  // Throws if the file is in another encoding, or is CSV.
  RecordReader(std::FILE* file, std::string file_name);

  // Returns the next record, or nothing at the end. After a record with a fault, it goes on with the next that it can
  // find.
  std::optional<JsonRecord> next();

  std::int64_t bytes_read() const { return bytes_before_buffer_ + static_cast<std::int64_t>(next_); }

 private:
  static constexpr int end_of_file = -1;

  bool have(std::size_t count);
  int peek() { return have(1) ? static_cast<unsigned char>(buffer_[next_]) : end_of_file; }
  char take();
  void skip_between_records();
  std::string read_object(JsonRecord& record);
  void skip_stray_text(JsonRecord& record);

  std::FILE* file_;
  std::string file_name_;
  std::string buffer_;
  std::size_t next_ = 0;
  std::int64_t bytes_before_buffer_ = 0;
  std::int64_t line_ = 1;
  bool in_array_ = false;
};

}  // namespace sheaf::shell
