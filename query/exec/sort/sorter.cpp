#include "query/exec/sort/sorter.h"

#include <algorithm>
#include <span>

#include "engine/base/fail.h"
#include "engine/base/file.h"
#include "query/exec/sort/memory_budget.h"
#include "txn/transaction.h"

namespace sheaf::query {
namespace {

using Pair = Sorter::Pair;

constexpr std::size_t block_size = 64 * 1024;  // Of memory, and of each read and write.
constexpr std::size_t header_size = 8;
constexpr std::size_t prefetched_ahead = 8;  // In pairs.

// The runs of a merge share this much memory for reading, as far as their number allows.
constexpr std::size_t merge_bytes = std::size_t{1} << 20;
constexpr std::size_t least_read_size = 4096;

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
    entries_.push_back({.at = blocks_.back().data() + blocks_.back().size(), .rank = entries_.size()});
    append_pair(blocks_.back(), pair);
  }

  // Keeps the first `limit`, though not yet in less memory. It sorts by eight bytes of the keys at a time, which the
  // entries hold themselves, so a comparison meets no cache miss. Each run of ties is then sorted by its next eight.
  void sort(std::size_t limit, Interrupt& interrupt) {
    limit = std::min(limit, entries_.size());
    std::vector<std::pair<std::span<Entry>, std::size_t>> unsorted{{entries_, 0}};
    while (!unsorted.empty()) {
      const auto [entries, depth] = unsorted.back();
      unsorted.pop_back();
      sort_by_word(entries, depth, interrupt);
      for (Entry* first = entries.data(); first < entries.data() + entries.size() && first < entries_.data() + limit;) {
        Entry* end = first + 1;
        while (end < entries.data() + entries.size() && end->ties_with(*first)) ++end;
        if (end - first > 1) unsorted.emplace_back(std::span(first, end), depth + sizeof(Entry::word));
        first = end;
      }
    }
    entries_.resize(limit);
  }

  std::size_t size() const { return entries_.size(); }
  Pair operator[](std::size_t position) const { return pair_at(entries_[position].at); }
  void prefetch_pair(std::size_t position) const {
    if (position < size()) __builtin_prefetch(entries_[position].at);
  }
  std::size_t memory_used() const { return block_bytes_ + entries_.capacity() * sizeof(Entry); }

 private:
  struct Entry {
    static constexpr int length_shift = 56;
    static constexpr std::uint64_t goes_on = 9;

    void load_word(std::size_t depth) {
      const std::string_view rest = pair_at(at).key.substr(depth);
      char bytes[sizeof word] = {};
      rest.copy(bytes, sizeof bytes);
      word = load_big_endian<std::uint64_t>(bytes);
      rank = std::min<std::uint64_t>(rest.size(), goes_on) << length_shift | (rank << 8 >> 8);
    }

    bool ties_with(const Entry& earlier) const {
      return word == earlier.word && earlier.rank >> length_shift == goes_on;
    }

    const char* at;
    std::uint64_t word;  // Eight bytes of the key, filled up with zeros.
    // Settles a tie of words. Its high byte says how much of the word the key fills, and the rest when it was added.
    std::uint64_t rank;
  };

  static void sort_by_word(std::span<Entry> entries, std::size_t depth, Interrupt& interrupt) {
    for (Entry& entry : entries) entry.load_word(depth);
    const auto precedes = [&](const Entry& left, const Entry& right) {
      interrupt.poll();
      return left.word != right.word ? left.word < right.word : left.rank < right.rank;
    };
    if (!std::is_sorted(entries.begin(), entries.end(), precedes)) std::sort(entries.begin(), entries.end(), precedes);
  }

  std::vector<std::string> blocks_;
  std::size_t block_bytes_ = 0;
  std::vector<Entry> entries_;
};

// A sorted stretch of the temporary file.
class SortedRun {
 public:
  SortedRun(const File& file, std::uint64_t begin, std::uint64_t end) : file_(file), offset_(begin), end_(end) {}

  bool advance(std::size_t read_size) {
    unread_ += std::exchange(current_size_, 0);
    if (is_on_last()) return false;
    load_at_least(header_size, read_size);
    current_size_ = header_size + load<std::uint32_t>(&buffer_[unread_]) + load<std::uint32_t>(&buffer_[unread_ + 4]);
    load_at_least(current_size_, read_size);
    return true;
  }

  Pair current() const { return pair_at(&buffer_[unread_]); }
  bool is_on_last() const { return unread_ + current_size_ == buffer_.size() && offset_ == end_; }

 private:
  void load_at_least(std::size_t size, std::size_t read_size) {
    if (buffer_.size() - unread_ >= size) return;
    buffer_.erase(0, std::exchange(unread_, 0));
    const std::size_t kept = buffer_.size();
    const std::size_t wanted = std::min<std::uint64_t>(std::max(size, read_size) - kept, end_ - offset_);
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
    const bool over_budget = !budget_.admits(buffer_.memory_used());
    // Trimming sorts the buffer, so it waits until that drops a good share of it.
    if (buffer_.size() > limit_ && (over_budget || buffer_.size() - limit_ > std::max<std::size_t>(limit_, 64))) trim();
    if (over_budget && buffer_.memory_used() > budget_.granted() / 4 * 3) spill();
  }

  std::optional<Pair> next() {
    if (!std::exchange(reading_, true)) start_output();
    if (is_drained()) return std::nullopt;
    context_.interrupt().poll();
    const std::size_t position = returned_++;
    if (!file_) {
      buffer_.prefetch_pair(position + prefetched_ahead);
      return buffer_[position];
    }
    if (position > 0) {
      if (heap_.back()->advance(read_size_)) {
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
    budget_.require_disk_use();
    if (!file_) file_.emplace(File::temporary(context_.transaction.engine().temporary_directory()));
    buffer_.sort(limit_, context_.interrupt());
    const std::uint64_t begin = file_size_;
    std::string block;
    for (std::size_t position = 0; position < buffer_.size(); ++position) {
      buffer_.prefetch_pair(position + prefetched_ahead);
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
    if (!file_ && !budget_.is_wanted_back()) return buffer_.sort(limit_, context_.interrupt());
    spill();
    budget_.release();
    read_size_ = std::clamp(merge_bytes / runs_.size(), least_read_size, block_size);
    for (SortedRun& run : runs_) {
      if (run.advance(read_size_)) heap_.push_back(&run);
    }
    std::ranges::make_heap(heap_, comes_later);
  }

  QueryContext& context_;
  const std::size_t limit_;
  MemoryBudget budget_{context_};
  Buffer buffer_;
  std::optional<std::string> cutoff_;  // `limit_` pairs are known to come before any later one with this key.

  std::optional<File> file_;
  std::uint64_t file_size_ = 0;
  std::size_t spilled_ = 0;
  std::size_t read_size_ = 0;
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
