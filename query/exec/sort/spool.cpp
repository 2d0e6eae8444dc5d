#include "query/exec/sort/spool.h"

#include "engine/base/fail.h"
#include "txn/transaction.h"

namespace sheaf::query {

std::uint64_t Spool::append(std::string_view bytes) {
  context_.interrupt().poll();
  const std::uint64_t offset = size();
  const std::size_t tail_size = tail_.size() + bytes.size();
  if (file_ ? tail_size > Reader::sequential : !budget_.admits(tail_size)) {
    budget_.require_disk_use();
    if (file_) {
      file_->append(tail_);
    } else {
      file_.emplace(File::temporary(context_.transaction.engine().temporary_directory()));
      head_.swap(tail_);
    }
    tail_.clear();
    tail_offset_ = offset;
  }
  // Growing copies the bytes to fresh memory, and what is only reserved costs nothing.
  if (tail_size > tail_.capacity() && !file_) tail_.reserve(4 * tail_size);
  tail_.append(bytes);
  return offset;
}

// A row starts with its size, as a document does.
void Spool::append_row(const Row& row) {
  const std::string_view document = row.document.bytes();
  const std::string_view metadata = row.meta.metadata.bytes();
  row_.clear();
  append_little_endian(row_, static_cast<std::uint32_t>(sizeof(std::uint32_t) + document.size() + metadata.size()));
  append(row_.append(document).append(metadata));
}

void Spool::clear() {
  file_.reset();
  std::string().swap(head_);
  tail_offset_ = 0;
  tail_.clear();
  if (tail_.capacity() > Reader::sequential) tail_.shrink_to_fit();
  budget_.release();
}

DocumentSource Spool::documents() const {
  return [reader = Reader(*this)]() mutable { return reader.next(); };
}

std::string_view Spool::Reader::read(std::uint64_t offset, std::size_t size) {
  spool_.context_.interrupt().poll();
  // Nothing that was appended in one piece lies partly in the file.
  const std::string_view head = spool_.head_;
  if (offset < head.size()) return head.substr(offset, size);
  if (offset >= spool_.tail_offset_) return std::string_view(spool_.tail_).substr(offset - spool_.tail_offset_, size);
  if (offset < buffer_offset_ || offset + size > buffer_offset_ + buffer_.size()) {
    buffer_.resize(std::min<std::uint64_t>(std::max(size, read_ahead_), spool_.tail_offset_ - offset));
    buffer_offset_ = offset;
    if (spool_.file_->read_at(offset - head.size(), buffer_.data(), buffer_.size()) != buffer_.size()) {
      fail(ErrorCode::FileStreamFailed, "the temporary file of a stage was cut short");
    }
  }
  return std::string_view(buffer_).substr(offset - buffer_offset_, size);
}

bson::DocumentView Spool::Reader::document_at(std::uint64_t offset) {
  const auto size = load<std::uint32_t>(read(offset, sizeof(std::uint32_t)).data());
  next_offset_ = offset + size;
  return bson::DocumentView(read(offset, size).data());
}

std::optional<Row> Spool::Reader::next_row() {
  const std::optional<bson::DocumentView> stored = next();
  if (!stored) return std::nullopt;
  const bson::DocumentView document(stored->bytes().data() + sizeof(std::uint32_t));
  return Row{document, {.metadata = bson::DocumentView(document.bytes().end())}};
}

std::optional<bson::DocumentView> Spool::Reader::next() {
  if (next_offset_ == spool_.size()) return std::nullopt;
  return document_at(next_offset_);
}

}  // namespace sheaf::query
