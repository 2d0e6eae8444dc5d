#include "tools/shell/text.h"

#include <fmt/format.h>
#include <unicode/unistr.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <array>
#include <system_error>

namespace sheaf::shell {

std::u16string to_utf16(std::string_view text) {
  const auto converted = icu::UnicodeString::fromUTF8(text);
  return {converted.getBuffer(), static_cast<std::size_t>(converted.length())};
}

std::string to_utf8(std::u16string_view text) {
  std::string converted;
  return icu::UnicodeString(false, text.data(), static_cast<std::int32_t>(text.size())).toUTF8String(converted);
}

std::size_t utf8_prefix_size(std::string_view text) {
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(text.data());
  for (std::size_t next = 0; next < text.size();) {
    const std::size_t start = next;
    UChar32 character = 0;
    U8_NEXT(bytes, next, text.size(), character);  // NOLINT(bugprone-inc-dec-in-conditions): ICU's own macro.
    if (character < 0) return start;
  }
  return text.size();
}

void check_encoding(std::string_view beginning, std::string_view file_name) {
  if (beginning.starts_with("\x1F\x8B") || beginning.starts_with("PK\x03\x04")) {
    throw std::runtime_error(
        fmt::format("{} is compressed: unpack it first or, if it is a spreadsheet, save it as CSV", file_name));
  }
  if (beginning.starts_with("\xFF\xFE") || beginning.starts_with("\xFE\xFF") ||
      beginning.substr(0, 4).find('\0') != std::string_view::npos) {
    throw std::runtime_error(fmt::format(
        "{} is UTF-16, UTF-32 or binary, and must be UTF-8: convert it, as with iconv -f UTF-16 -t UTF-8", file_name));
  }
}

FilePtr open_file(const std::string& path, const char* mode, std::FILE* standard) {
  if (path == "-") return {standard, [](std::FILE* /*kept_open*/) { return 0; }};
  FilePtr file(std::fopen(path.c_str(), mode), std::fclose);
  if (!file) fail_to("open", path);
  return file;
}

std::string read_file(const std::string& path) {
  const FilePtr file = open_file(path, "r", stdin);
  std::string bytes;
  std::array<char, 65536> block{};
  while (std::feof(file.get()) == 0) {
    bytes.append(block.data(), std::fread(block.data(), 1, block.size(), file.get()));
    if (std::ferror(file.get()) != 0) fail_to("read", path);
  }
  return bytes;
}

void write_all(std::FILE* file, std::string_view bytes, std::string_view file_name) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), file) != bytes.size() || std::fflush(file) != 0) {
    fail_to("write to", file_name);
  }
}

std::string read_script(const std::string& path) {
  std::string source = read_file(path);
  check_encoding(source, path);
  if (const std::size_t valid = utf8_prefix_size(source); valid < source.size()) {
    const auto line = 1 + std::ranges::count(source.substr(0, valid), '\n');
    throw std::runtime_error(fmt::format("{}:{}: the text is not UTF-8: save the file in that encoding", path, line));
  }
  return source.starts_with(byte_order_mark) ? source.substr(byte_order_mark.size()) : source;
}

std::string escape_controls(std::string_view text) {
  std::u16string shown;
  for (const char16_t unit : to_utf16(text)) {
    if (unit < 0x20 || (unit >= 0x7F && unit < 0xA0)) {
      shown += to_utf16(fmt::format("\\x{:02X}", static_cast<int>(unit)));
    } else {
      shown += unit;
    }
  }
  return to_utf8(shown);
}

void report(std::string_view message) { std::fprintf(stderr, "sheaf: %s\n", escape_controls(message).c_str()); }

void fail_to(std::string_view verb, std::string_view file_name) {
  throw std::system_error(errno, std::generic_category(), fmt::format("cannot {} {}", verb, file_name));
}

}  // namespace sheaf::shell
