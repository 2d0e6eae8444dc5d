#include "txn/change_log.h"

#include "txn/key_space.h"
#include "txn/transaction.h"

namespace sheaf::txn {
namespace {

using Position = ChangeLog::Position;

constexpr Timestamp never = UINT64_MAX;
constexpr std::int64_t entries_per_trim = 1024;

// The prefix of every entry's key. With the high byte of the time, it gives all entries one
// Store::locality_prefix_size.
std::string entry_prefix() { return make_key(KeySpace::Change, 0); }

std::string extent_key() { return make_key(KeySpace::ChangeExtent); }

// The record whose existence turns the log on.
struct Extent {
  static Extent read(Transaction& reader) {
    const SharedBytes stored = reader.get(extent_key());
    if (!stored) return {};
    const char* at = stored->data();
    return {.start = load<Timestamp>(at), .erased = {load<Timestamp>(at + 8), load<std::uint32_t>(at + 16)}};
  }

  void write(Transaction& transaction) const {
    std::string bytes;
    append_little_endian(bytes, start);
    append_little_endian(bytes, erased.time);
    append_little_endian(bytes, erased.ordinal);
    transaction.claim(extent_key());
    transaction.write_claimed(extent_key(), share(std::move(bytes)));
  }

  Timestamp start = never;  // Commits before this time may have logged only a part of their changes.
  Position erased;          // The last entry that was trimmed.
};

}  // namespace

Position Position::of_key(std::string_view key) {
  const char* ordinal = key.data() + key.size() - sizeof(std::uint32_t);
  return {load_big_endian<Timestamp>(ordinal - sizeof(Timestamp)), load_big_endian<std::uint32_t>(ordinal)};
}

std::string Position::key() const {
  std::string key = entry_prefix();
  append_big_endian(key, time);
  append_big_endian(key, ordinal);
  return key;
}

std::string ChangeLog::size_key() { return make_key(KeySpace::ChangeSize); }

// A reader may be told the time of the first snapshot, which no commit has. This commit stores the clock, so that no
// later run can draw a time below that one. A full disk must not keep the store from opening, and the wall clock then
// has to do.
void ChangeLog::recover() {
  Transaction transaction(engine_);
  if (!transaction.get(extent_key())) return;
  is_on_ = true;
  Extent::read(transaction).write(transaction);
  transaction.commit_if_room();
}

void ChangeLog::turn_on(const Interrupt& interrupt) {
  if (Transaction reader(engine_); Extent::read(reader).start != never) return;
  is_on_ = true;
  // The extent is stored at once, so that entries are trimmed even if the wait is cut short.
  run_plain(engine_, interrupt, [](Transaction& transaction) { Extent::read(transaction).write(transaction); });
  engine_.locks().wait_for_present_holders(interrupt);
  run_plain(engine_, interrupt, [&](Transaction& transaction) {
    Extent extent = Extent::read(transaction);
    if (extent.start == never) extent.start = engine_.draw_timestamp();
    extent.write(transaction);
  });
}

Position ChangeLog::beginning(Transaction& reader) {
  const Extent extent = Extent::read(reader);
  return std::max(Position::before(extent.start), extent.erased);
}

void ChangeLog::trim(std::int64_t max_bytes, const Interrupt& interrupt) {
  for (bool overflows = is_on(); overflows; interrupt.check()) {
    run_plain(engine_, interrupt, [&](Transaction& transaction) {
      const std::int64_t excess = transaction.get_tally(size_key()).bytes - max_bytes;
      overflows = false;
      if (excess <= 0) return;
      Extent extent = Extent::read(transaction);
      Tally freed;
      for (Scan oldest = transaction.scan({.lower = extent.erased.key(), .upper = prefix_end(entry_prefix())});
           freed.bytes < excess && freed.count < entries_per_trim && oldest.next();) {
        freed = freed + Tally{.count = 1, .bytes = std::ssize(oldest.value())};
        extent.erased = Position::of_key(oldest.key());
        transaction.write_untracked(std::string(oldest.key()), nullptr, oldest.value().size());
      }
      transaction.add_to_tally(size_key(), {.count = -freed.count, .bytes = -freed.bytes});
      extent.write(transaction);
      overflows = freed.count == entries_per_trim;
    });
  }
}

}  // namespace sheaf::txn
