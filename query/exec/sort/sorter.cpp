#include "query/exec/sort/sorter.h"

#include <algorithm>

#include "engine/base/fail.h"
#include "engine/base/file.h"
#include "txn/transaction.h"

namespace sheaf::query {
namespace {

using Pair = Sorter::Pair;

constexpr std::size_t block_size = 64 * 1024;  // Of memory, and of each read and write.
constexpr std::size_t header_size = 8;

// In memory and on disk alike, a pair is the two sizes, the key and the value.
void append_pair(std::string& out, Pair pair) {
  append_little_endian(out, static_cast<std::uint32_t>(pair.key.size()));
  append_little_endian(out, static_cast<std::uint32_t>(pair.value.size()));
  out.append(pair.key).append(pair.value);
}

Pair pair_at(const char* at) {
  const std::string_view key(at + header_size, load<std::uint32_t>(at));
  return {.key = key, .value = {key.end(), load<std::uint32_t>(at + 4)}};
}

std::size_t size_of(Pair pair) { return header_size + pair.key.size() + pair.value.size(); }

// Pairs in memory.
class Buffer {
 public:
  void add(Pair pair) {
    if (blocks_.empty() || blocks_.back().capacity() - blocks_.back().size() < size_of(pair)) {
      // Blocks start small, because most sorts are.
      blocks_.emplace_back().reserve(std::max(size_of(pair), std::clamp<std::size_t>(block_bytes_, 1024, block_size)));
      block_bytes_ += blocks_.back().capacity();
    }
    char leading[16] = {};
    pair.key.copy(leading, sizeof leading);
    entries_.push_back(
        {.leading = {load_big_endian<std::uint64_t>(leading), load_big_endian<std::uint64_t>(leading + 8)},
         .at = blocks_.back().data() + blocks_.back().size(),
         .arrival = entries_.size()});
    append_pair(blocks_.back(), pair);
  }

  // Keeps the first `limit`, though not yet in less memory.
  void sort(std::size_t limit, Interrupt& interrupt) {
    std::sort(entries_.begin(), entries_.end(), [&](const Entry& left, const Entry& right) {
      interrupt.poll();
      if (left.leading != right.leading) return left.leading < right.leading;
      const int order = pair_at(left.at).key.compare(pair_at(right.at).key);
      return order != 0 ? order < 0 : left.arrival < right.arrival;
    });
    if (entries_.size() > limit) entries_.resize(limit);
  }

  std::size_t size() const { return entries_.size(); }
  Pair operator[](std::size_t position) const { return pair_at(entries_[position].at); }
  std::size_t memory_used() const { return block_bytes_ + entries_.capacity() * sizeof(Entry); }

 private:
  struct Entry {
    std::pair<std::uint64_t, std::uint64_t>
        leading;  // The start of the key decides most comparisons with no cache miss.
    const char* at;
    std::size_t arrival;
  };

  std::vector<std::string> blocks_;
  std::size_t block_bytes_ = 0;
  std::vector<Entry> entries_;
};

// A sorted stretch of the temporary file.
class SortedRun {
 public:
  SortedRun(const File& file, std::uint64_t begin, std::uint64_t end) : file_(file), offset_(begin), end_(end) {}

  bool advance() {
    unread_ += std::exchange(current_size_, 0);
    if (is_on_last()) return false;
    load_at_least(header_size);
    current_size_ = header_size + load<std::uint32_t>(&buffer_[unread_]) + load<std::uint32_t>(&buffer_[unread_ + 4]);
    load_at_least(current_size_);
    return true;
  }

  Pair current() const { return pair_at(&buffer_[unread_]); }
  bool is_on_last() const { return unread_ + current_size_ == buffer_.size() && offset_ == end_; }

 private:
  void load_at_least(std::size_t size) {
    if (buffer_.size() - unread_ >= size) return;
    buffer_.erase(0, std::exchange(unread_, 0));
    const std::size_t kept = buffer_.size();
    const std::size_t wanted = std::min<std::uint64_t>(std::max(size, block_size) - kept, end_ - offset_);
    buffer_.resize(kept + wanted);
    if (file_.read_at(offset_, &buffer_[kept], wanted) != wanted) {
      fail(ErrorCode::FileStreamFailed, "the temporary file of a sort was cut short");
    }
    offset_ += wanted;
  }

  const File& file_;
  std::uint64_t offset_;
  std::uint64_t end_;
  std::string buffer_;
  std::size_t unread_ = 0;  // Where the current pair starts.
  std::size_t current_size_ = 0;
};

}  // namespace

class Sorter::Impl {
 public:
  Impl(QueryContext& context, std::optional<std::size_t> limit) : context_(context), limit_(limit.value_or(SIZE_MAX)) {}

  bool may_keep(std::string_view key) const { return !cutoff_ || key < *cutoff_; }

  void add(Pair pair) {
    if (!may_keep(pair.key)) return;
    buffer_.add(pair);
    const bool over_budget = buffer_.memory_used() > context_.settings.memory_budget;
    // Trimming sorts the buffer, so it waits until that drops a good share of it.
    if (buffer_.size() > limit_ && (over_budget || buffer_.size() - limit_ > std::max<std::size_t>(limit_, 64))) trim();
    if (over_budget && buffer_.memory_used() > context_.settings.memory_budget / 4 * 3) spill();
  }

  std::optional<Pair> next() {
    if (!std::exchange(reading_, true)) start_output();
    if (is_drained()) return std::nullopt;
    context_.interrupt().poll();
    const std::size_t position = returned_++;
    if (!file_) return buffer_[position];
    if (position > 0) {
      if (heap_.back()->advance()) {
        std::ranges::push_heap(heap_, comes_later);
      } else {
        heap_.pop_back();
      }
    }
    std::ranges::pop_heap(heap_, comes_later);
    return heap_.back()->current();
  }

  bool is_drained() const { return reading_ && returned_ == std::min(limit_, spilled_ + buffer_.size()); }
  bool has_spilled() const { return file_.has_value(); }

 private:
  // Runs lie in `runs_` in the order in which they were written, which settles ties.
  static bool comes_later(const SortedRun* left, const SortedRun* right) {
    const int order = left->current().key.compare(right->current().key);
    return order != 0 ? order > 0 : left > right;
  }

  void trim() {
    buffer_.sort(limit_, context_.interrupt());
    Buffer kept;
    for (std::size_t position = 0; position < buffer_.size(); ++position) kept.add(buffer_[position]);
    buffer_ = std::move(kept);
    if (limit_ > 0) cutoff_ = buffer_[limit_ - 1].key;
  }

  void spill() {
    if (!context_.allow_disk_use) {
      fail(ErrorCode::QueryExceededMemoryLimitNoDiskUseAllowed,
           "the query needs more than {} bytes of memory, and allowDiskUse is false", context_.settings.memory_budget);
    }
    if (!file_) file_.emplace(File::temporary(context_.transaction.engine().store().path()));
    buffer_.sort(limit_, context_.interrupt());
    const std::uint64_t begin = file_size_;
    std::string block;
    for (std::size_t position = 0; position < buffer_.size(); ++position) {
      append_pair(block, buffer_[position]);
      if (block.size() < block_size && position + 1 < buffer_.size()) continue;
      file_->append(block);
      file_size_ += block.size();
      block.clear();
    }
    runs_.emplace_back(*file_, begin, file_size_);
    spilled_ += buffer_.size();
    buffer_ = {};
  }

  void start_output() {
    if (!file_) return buffer_.sort(limit_, context_.interrupt());
    spill();
    for (SortedRun& run : runs_) {
      if (run.advance()) heap_.push_back(&run);
    }
    std::ranges::make_heap(heap_, comes_later);
  }

  QueryContext& context_;
  const std::size_t limit_;
  Buffer buffer_;
  std::optional<std::string> cutoff_;  // `limit_` pairs are known to come before any later one with this key.

  std::optional<File> file_;
  std::uint64_t file_size_ = 0;
  std::size_t spilled_ = 0;
  std::vector<SortedRun> runs_;
  std::vector<SortedRun*> heap_;  // Between calls, the run of the pair last returned is at the back, outside the heap.

  bool reading_ = false;
  std::size_t returned_ = 0;
};

Sorter::Sorter(QueryContext& context, std::optional<std::size_t> limit)
    : impl_(std::make_unique<Impl>(context, limit)) {}
Sorter::~Sorter() = default;

bool Sorter::may_keep(std::string_view key) const { return impl_->may_keep(key); }
void Sorter::add(std::string_view key, std::string_view value) { impl_->add({.key = key, .value = value}); }
std::optional<Pair> Sorter::next() { return impl_->next(); }
bool Sorter::has_spilled() const { return impl_->has_spilled(); }

}  // namespace sheaf::query
