#include "query/access/text/posting_cursor.h"

#include "engine/base/assert.h"
#include "engine/bson/builder.h"
#include "engine/bson/sort_key.h"
#include "query/lang/match/search_operators.h"
#include "txn/transaction.h"

namespace sheaf::query {
namespace {

// Adds up the scores for a window of record ids at a time, one term after another. So it needs one iterator and little
// memory however many terms and documents there are. The windows grow, and a query with a limit reads only the first.
class PostingCursor final : public IndexCursor {
 public:
  PostingCursor(const AccessPath& path, txn::Transaction& transaction)
      : index_(*path.index), transaction_(transaction) {
    std::string prefix = index_.prefix();
    for (const KeyField& field : std::span(path.fields).first(path.fields.size() - 1))
      bson::append_sort_key(prefix, field.intervals[0].low);
    for (const std::string& term : static_cast<const TextTest&>(*path.search).search.indexed_terms())
      terms_.push_back({key_of_term(prefix, term)});
  }

  Step next() override {
    if (writes_seen_ != transaction_.write_count()) start_again_from(entry_.record + 1);
    if (unread_term_ < terms_.size()) {
      read(terms_[unread_term_++]);
      return Step::Miss;
    }
    while (position_ < scores_.size() && scores_[position_] == 0) ++position_;
    if (position_ == scores_.size()) return start_window() ? Step::Miss : Step::End;
    entry_.record = window_start_ + position_;
    score_.reset();
    metadata_ = score_.add(path_of(Metadata::TextScore), scores_[position_++]).finish_view();
    return Step::Entry;
  }

  // No field of the path gives an order, so nothing groups by one.
  void skip_past(std::size_t /*count*/) override { SHEAF_ASSERT(false); }

  bool is_exhausted() const override { return false; }

 private:
  static constexpr RecordId no_record = UINT64_MAX;
  static constexpr std::size_t first_window = 256;
  static constexpr std::size_t largest_window = 65'536;

  struct Term {
    std::string key;
    RecordId next = 0;  // It has no entry between the window and this record.
  };

  bool start_window() {
    window_start_ = no_record;
    for (const Term& term : terms_) window_start_ = std::min(window_start_, term.next);
    if (window_start_ == no_record) return false;
    scores_.assign(std::clamp(4 * scores_.size(), first_window, largest_window), 0);
    position_ = unread_term_ = 0;
    return true;
  }

  // In a unique index the entries of a term are not in the order of their records, so each window reads them all.
  void read(Term& term) {
    const RecordId window_end = window_start_ + scores_.size();
    if (term.next >= window_end) return;
    storage::KeyRange range = storage::KeyRange::with_prefix(term.key);
    if (!index_.is_unique()) append_big_endian(range.lower, term.next);
    term.next = no_record;
    for (txn::Scan entries = transaction_.scan(std::move(range)); entries.next();) {
      const StoredEntry entry = StoredEntry::parse(index_, entries.key(), entries.value());
      if (entry.record >= window_end) {
        term.next = std::min(term.next, entry.record);
        if (!index_.is_unique()) break;
      } else if (entry.record >= window_start_) {
        scores_[entry.record - window_start_] += load<double>(entry.payload.data());
      }
    }
  }

  // What has been read ahead may be outdated once the transaction has written.
  void start_again_from(RecordId record) {
    writes_seen_ = transaction_.write_count();
    for (Term& term : terms_) term.next = record;
    scores_.clear();
    position_ = 0;
    unread_term_ = SIZE_MAX;
  }

  const Index& index_;
  txn::Transaction& transaction_;
  std::uint64_t writes_seen_ = transaction_.write_count();
  std::vector<Term> terms_;
  std::size_t unread_term_ = SIZE_MAX;  // The first that the window has yet to read.
  RecordId window_start_ = 0;
  std::vector<double> scores_;  // For each id of the window. No score is 0.
  std::size_t position_ = 0;
  bson::Builder score_;
};

}  // namespace

// A term is never a prefix of another, since the sort key of a string has an end mark.
std::string key_of_term(std::string_view prefix, std::string_view term) {
  std::string key;
  key.reserve(prefix.size() + term.size() + 3 + sizeof(RecordId));
  bson::append_sort_key(key.append(prefix), bson::Value(term));
  return key;
}

std::unique_ptr<IndexCursor> open_postings(const AccessPath& path, txn::Transaction& transaction) {
  return std::make_unique<PostingCursor>(path, transaction);
}

}  // namespace sheaf::query
