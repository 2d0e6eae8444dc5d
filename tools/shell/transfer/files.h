#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

struct gzFile_s;

namespace sheaf::shell {

// A file, or with the path "-" standard input, which is unpacked if it is gzip. Every failure throws with its name.
class InputFile {
 public:
  explicit InputFile(const std::string& path);
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  const std::string& name() const { return name_; }

  // The unread bytes, of which there are at least `count` unless the file ends. They last until the next peek().
  std::string_view peek(std::size_t count) {
    if (buffer_.size() - next_ < count) fill(count);
    return std::string_view(buffer_).substr(next_);
  }
  void skip(std::size_t count) { next_ += count; }

  // Of the file as it is stored. The size of a pipe is 0.
  std::int64_t bytes_read() const;
  std::int64_t size() const { return size_; }

 private:
  void fill(std::size_t count);

  std::string name_;
  gzFile_s* file_ = nullptr;
  std::int64_t size_ = 0;
  std::string buffer_;
  std::size_t next_ = 0;
};

// A file, or with the path "-" standard output, which is packed if its name ends in .gz.
class OutputFile {
 public:
  explicit OutputFile(const std::string& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  bool is_terminal() const { return is_terminal_; }
  void write(std::string_view bytes);
  void close();  // Only this reports a failure to write the last bytes.

 private:
  std::string name_;
  gzFile_s* file_ = nullptr;
  bool is_terminal_ = false;
};

enum class FileType { Json, Csv, Tsv, Bson };

// By the ending of its name, in any case and before any .gz.
std::optional<FileType> type_by_name(std::string_view path);

}  // namespace sheaf::shell
