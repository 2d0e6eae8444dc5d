#pragma once

#include "tools/shell/transfer/files.h"
#include "tools/shell/transfer/record.h"

namespace sheaf::shell {

// Reads objects of Extended JSON that follow one another, or stand in arrays, laid out in any way. It only finds where
// each ends, and leaves the rest of the syntax to the library.
class JsonRecords final : public RecordReader {
 public:
  explicit JsonRecords(InputFile& file) : file_(file) {}

  std::optional<Record> next() override;

 private:
  static constexpr int end_of_file = -1;

  int peek() {
    const std::string_view unread = file_.peek(1);
    return unread.empty() ? end_of_file : static_cast<unsigned char>(unread.front());
  }
  char take();
  void skip_between_records();
  std::string read_object(Record& record);
  void skip_stray_text(Record& record);

  InputFile& file_;
  std::int64_t line_ = 1;
  bool in_array_ = false;
};

}  // namespace sheaf::shell
