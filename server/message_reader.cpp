#include "server/message_reader.h"

#include <algorithm>
#include <tuple>

#include "engine/base/fail.h"
#include "server/wire.h"

namespace sheaf::server {
namespace {

constexpr std::size_t initial_buffer_size = 16 * 1024;
constexpr std::size_t max_message_size_before_login = 64 * 1024;

}  // namespace

std::optional<std::string_view> MessageReader::next(bool awaits_login) {
  if (begin_ == end_) begin_ = end_ = 0;
  if (!receive(header_size)) return std::nullopt;
  const std::size_t size = message_size({buffer_.get() + begin_, header_size});
  if (awaits_login && size > max_message_size_before_login) {
    fail(ErrorCode::ProtocolError, "before a login, a message may have {} bytes", max_message_size_before_login);
  }
  if (!receive(size)) return std::nullopt;
  return std::string_view(buffer_.get() + std::exchange(begin_, begin_ + size), size);
}

void MessageReader::release_memory() {
  if (begin_ != end_) return;
  buffer_.reset();
  capacity_ = begin_ = end_ = 0;
}

bool MessageReader::receive(std::size_t size) {
  while (end_ - begin_ < size) {
    if (end_ == capacity_) make_room(size);
    const std::size_t count = transport_.read_some({buffer_.get() + end_, capacity_ - end_});
    if (count == 0) return false;
    end_ += count;
  }
  return true;
}

// The buffer grows with the bytes that arrive, not with those that a header promises.
void MessageReader::make_room(std::size_t size) {
  if (begin_ > 0) std::memmove(buffer_.get(), buffer_.get() + begin_, end_ - begin_);
  end_ -= std::exchange(begin_, 0);
  const std::size_t wanted = std::max(initial_buffer_size, std::min(size, 4 * end_ + initial_buffer_size));
  if (wanted <= capacity_) return;
  char* const grown = static_cast<char*>(std::realloc(buffer_.get(), wanted));
  if (grown == nullptr) throw std::bad_alloc();
  std::ignore = buffer_.release();
  buffer_.reset(grown);
  capacity_ = wanted;
}

}  // namespace sheaf::server
