#include "tools/shell/transfer/files.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>
#include <algorithm>
#include <utility>

#include "tools/shell/text.h"

namespace sheaf::shell {
namespace {

constexpr std::size_t block_size = 65536;

bool has_ending(std::string_view path, std::string_view ending) {
  return path.size() >= ending.size() &&
         strncasecmp(&path[path.size() - ending.size()], ending.data(), ending.size()) == 0;
}

}  // namespace

InputFile::InputFile(const std::string& path) : name_(path == "-" ? "stdin" : path) {
  const int descriptor = path == "-" ? ::dup(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  struct stat status{};
  if (descriptor >= 0 && ::fstat(descriptor, &status) == 0) file_ = gzdopen(descriptor, "r");
  if (file_ == nullptr) fail_to("open", name_);
  size_ = status.st_size;
}

InputFile::~InputFile() { gzclose(file_); }

std::int64_t InputFile::bytes_read() const { return size_ > 0 ? gzoffset(file_) : 0; }

void InputFile::fill(std::size_t count) {
  buffer_.erase(0, std::exchange(next_, 0));
  while (buffer_.size() < count && gzeof(file_) == 0) {
    const std::size_t kept = buffer_.size();
    buffer_.resize(kept + block_size);
    buffer_.resize(kept + std::max(0, gzread(file_, &buffer_[kept], block_size)));
    int status = Z_OK;
    gzerror(file_, &status);
    if (status == Z_ERRNO) fail_to("read", name_);
    if (status != Z_OK)
      throw std::runtime_error(
          fmt::format("{} is gzip that is {}", name_, status == Z_BUF_ERROR ? "cut short" : "damaged"));
  }
}

OutputFile::OutputFile(const std::string& path)
    : name_(path == "-" ? "standard output" : path), is_terminal_(path == "-" && isatty(STDOUT_FILENO) == 1) {
  file_ =
      path == "-" ? gzdopen(::dup(STDOUT_FILENO), "wT") : gzopen(path.c_str(), has_ending(path, ".gz") ? "we" : "weT");
  if (file_ == nullptr) fail_to("open", name_);
  gzbuffer(file_, block_size);
}

OutputFile::~OutputFile() { gzclose(file_); }

void OutputFile::write(std::string_view bytes) {
  if (gzfwrite(bytes.data(), 1, bytes.size(), file_) != bytes.size()) fail_to("write", name_);
}

void OutputFile::close() {
  if (gzclose(std::exchange(file_, nullptr)) != Z_OK) fail_to("write", name_);
}

std::optional<FileType> type_by_name(std::string_view path) {
  if (has_ending(path, ".gz")) path.remove_suffix(3);
  for (const auto& [ending, type] :
       {std::pair(".csv", FileType::Csv), {".tsv", FileType::Tsv}, {".bson", FileType::Bson}}) {
    if (has_ending(path, ending)) return type;
  }
  return std::nullopt;
}

}  // namespace sheaf::shell
