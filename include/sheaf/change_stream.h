#pragma once

#include <cstdint>
#include <iterator>
#include <memory>
#include <optional>

#include "sheaf/input_iterator.h"

namespace sheaf {

namespace detail {
class StreamState;
}

/// Whether an event carries a version of its document. All but Lookup need a collection that was created or modified
/// with `changeStreamPreAndPostImages: {enabled: true}`.
enum class Image {
  Off,
  Lookup,         ///< As it is when the event is read. Only for `full_document`.
  WhenAvailable,  ///< Null if the collection kept none.
  Required,       ///< Throws NoMatchingDocument if it kept none.
};

struct WatchOptions {
  Image full_document = Image::Off;  ///< After an update. Inserts and replacements always carry theirs.
  Image full_document_before_change = Image::Off;
  /// At most one of these three. Without any, the stream starts now.
  Document resume_after{};
  Document start_after{};  ///< As `resume_after`, but it may be the token of an `invalidate` event.
  std::optional<Timestamp> start_at_operation_time{};
  std::int32_t max_await_ms = 1000;  ///< How long try_next() waits.
  std::int64_t batch_size = 0;       ///< 0 leaves it to the store.
  Document collation{};
};

/// The changes to a collection, a database or a whole store, in commit order and only once they are on disk. For one
/// thread at a time. It resumes by itself, once, after a lost connection or a cursor that timed out. Reading throws
/// ChangeStreamHistoryLost if the log no longer reaches back to the next event.
class ChangeStream {
 public:
  using Iterator = detail::InputIterator<ChangeStream>;

  ChangeStream(ChangeStream&&) noexcept;
  ChangeStream& operator=(ChangeStream&&) noexcept;
  ~ChangeStream();

  /// Waits for the next event. Nothing once the stream has ended, as it does when its collection is dropped or renamed.
  /// If its collection had a time limit, it throws MaxTimeMSExpired after that long, and the stream can be read on.
  std::optional<Document> next();
  /// The same, but also nothing after `max_await_ms` without an event.
  std::optional<Document> try_next();
  /// The same, but it waits only `wait_ms`, and by default not at all.
  std::optional<Document> poll(std::int32_t wait_ms = 0);
  bool has_ended() const;

  /// Makes the call that is waiting, and all later ones, throw Interrupted. Any thread may call it, but not a signal
  /// handler. resume_token() stays valid.
  void cancel();

  /// For `resume_after`, to go on after the events that have been returned. It advances even while there are none.
  Document resume_token() const;

  Iterator begin();  ///< As Cursor's, but it waits as next() does.
  std::default_sentinel_t end() const { return {}; }

 private:
  friend class detail::StreamState;

  explicit ChangeStream(std::unique_ptr<detail::StreamState> state);
  bool has_unread() const { return unread_ && *unread_; }

  std::unique_ptr<detail::StreamState> state_;
  detail::Lookahead unread_;
  Document token_before_unread_;
};

}  // namespace sheaf
