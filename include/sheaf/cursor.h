#pragma once

#include <iterator>
#include <memory>
#include <optional>
#include <vector>

#include "sheaf/input_iterator.h"

namespace sheaf {

namespace detail {
class CursorState;
}

/// The results of a query, fetched a batch at a time and read once, as by a range-for. For one thread at a time.
/// Reading on throws CursorNotFound after ten idle minutes, and NoSuchTransaction once its transaction has ended.
class Cursor {
 public:
  using Iterator = detail::InputIterator<Cursor>;

  Cursor(Cursor&&) noexcept;
  Cursor& operator=(Cursor&&) noexcept;
  ~Cursor();

  /// Nothing at the end. The document shares its batch's memory, and may outlive the cursor.
  std::optional<Document> next();
  /// All that remain.
  std::vector<Document> to_vector();

  /// It consumes nothing until it is read or advanced, so `begin() != end()` asks whether any document remains.
  Iterator begin() { return {*this, unread_}; }
  std::default_sentinel_t end() const { return {}; }

 private:
  friend class detail::CursorState;

  explicit Cursor(std::unique_ptr<detail::CursorState> state);

  std::unique_ptr<detail::CursorState> state_;
  detail::Lookahead unread_;
};

}  // namespace sheaf
