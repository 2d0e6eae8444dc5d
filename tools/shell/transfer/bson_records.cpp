#include "tools/shell/transfer/bson_records.h"

#include <fmt/format.h>
#include <cstring>

namespace sheaf::shell {

std::string_view take_bson(InputFile& file) {
  constexpr std::uint32_t least_size = 5;
  constexpr std::uint32_t most_size = 64 << 20;  // That of a time series' bucket.
  std::uint32_t size = 0;
  const std::string_view start = file.peek(sizeof size);
  if (start.empty()) return {};
  if (start.size() >= sizeof size) std::memcpy(&size, start.data(), sizeof size);
  if (start.size() >= sizeof size && (size < least_size || size > most_size))
    throw std::runtime_error(
        fmt::format("{} is not BSON, or is damaged: a document cannot have {} bytes", file.name(), size));
  const std::string_view bytes = file.peek(size).substr(0, size);
  if (size == 0 || bytes.size() < size)
    throw std::runtime_error(fmt::format("{} ends inside a document, so it was cut short", file.name()));
  file.skip(size);
  return bytes;
}

std::optional<Record> BsonRecords::next() {
  const std::string_view bytes = take_bson(file_);
  if (bytes.empty()) return std::nullopt;
  ++count_;
  Record record{.first_line = count_, .last_line = count_, .fault_line = count_};
  try {
    record.document = Document::from_bson(bytes);
  } catch (const Error& error) {
    record.fault = error.what();
  }
  return record;
}

}  // namespace sheaf::shell
