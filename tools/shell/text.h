#pragma once

#include <cstdio>
#include <memory>
#include <string>
#include <string_view>

// Reading and writing users' text.
namespace sheaf::shell {

inline constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

// What is not valid in one encoding becomes U+FFFD in the other.
std::u16string to_utf16(std::string_view text);
std::string to_utf8(std::u16string_view text);

// How many bytes at the start of `text` are UTF-8.
std::size_t utf8_prefix_size(std::string_view text);

// Throws, naming the cause, if a file with this beginning is UTF-16, UTF-32 or compressed.
void check_encoding(std::string_view beginning, std::string_view file_name);

using FilePtr = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

// The next three functions throw std::system_error with the file's name. The path "-" is the standard stream.
FilePtr open_file(const std::string& path, const char* mode, std::FILE* standard);
std::string read_file(const std::string& path);
void write_all(std::FILE* file, std::string_view bytes, std::string_view file_name);

// Reads a script without its byte order mark. Throws unless it is UTF-8.
std::string read_script(const std::string& path);

std::string escape_controls(std::string_view text);

// Writes "sheaf: MESSAGE" to standard error, with control characters escaped.
void report(std::string_view message);

// Throws the std::system_error for errno, as in "cannot open a.json: No such file or directory".
[[noreturn]] void fail_to(std::string_view verb, std::string_view file_name);

}  // namespace sheaf::shell
