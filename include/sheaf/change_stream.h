#pragma once

#include <cstdint>
#include <iterator>
#include <memory>
#include <optional>

#include "sheaf/document.h"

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
  class Iterator {
   public:
    using value_type = Document;
    using difference_type = std::ptrdiff_t;

    const Document& operator*() const { return *current_; }
    const Document* operator->() const { return &*current_; }
    Iterator& operator++() {
      current_ = stream_->next();
      return *this;
    }
    void operator++(int) { ++*this; }
    bool operator==(std::default_sentinel_t) const { return !current_; }

   private:
    friend class ChangeStream;

    explicit Iterator(ChangeStream& stream) : stream_(&stream), current_(stream.next()) {}

    ChangeStream* stream_;
    std::optional<Document> current_;
  };

  ChangeStream(ChangeStream&&) noexcept;
  ChangeStream& operator=(ChangeStream&&) noexcept;
  ~ChangeStream();

  /// Waits for the next event. Nothing once the stream has ended, as it does when its collection is dropped or renamed.
  std::optional<Document> next();
  /// The same, but also nothing after `max_await_ms` without an event.
  std::optional<Document> try_next();
  bool has_ended() const;

  /// For `resume_after`, to go on after the events that have been returned. It advances even while there are none.
  Document resume_token() const;

  Iterator begin() { return Iterator(*this); }
  std::default_sentinel_t end() const { return {}; }

 private:
  friend class detail::StreamState;

  explicit ChangeStream(std::unique_ptr<detail::StreamState> state);

  std::unique_ptr<detail::StreamState> state_;
};

}  // namespace sheaf
