#pragma once

#include "tools/shell/transfer/files.h"
#include "tools/shell/transfer/record.h"

namespace sheaf::shell {

// Returns the bytes of the file's next document, unchecked, which last until the file is read again. They are empty at
// the end. Throws if the file is cut short or the length is impossible, since nothing after that can be found.
std::string_view take_bson(InputFile& file);

// Reads documents that follow one another, as mongodump writes them.
class BsonRecords final : public RecordReader {
 public:
  explicit BsonRecords(InputFile& file) : file_(file) {}

  std::optional<Record> next() override;

 private:
  InputFile& file_;
  std::int64_t count_ = 0;
};

}  // namespace sheaf::shell
