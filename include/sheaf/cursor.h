#pragma once

#include <iterator>
#include <memory>
#include <optional>
#include <vector>

#include "sheaf/document.h"

namespace sheaf {

namespace detail {
class CursorState;
}

/// The results of a query, fetched a batch at a time and read once, as by a range-for. For one thread at a time.
/// Reading on throws CursorNotFound after ten idle minutes, and NoSuchTransaction once its transaction has ended.
class Cursor {
 public:
  class Iterator {
   public:
    using value_type = Document;
    using difference_type = std::ptrdiff_t;

    const Document& operator*() const { return *current_; }
    const Document* operator->() const { return &*current_; }
    Iterator& operator++() {
      current_ = cursor_->next();
      return *this;
    }
    void operator++(int) { ++*this; }
    bool operator==(std::default_sentinel_t) const { return !current_; }

   private:
    friend class Cursor;

    explicit Iterator(Cursor& cursor) : cursor_(&cursor), current_(cursor.next()) {}

    Cursor* cursor_;
    std::optional<Document> current_;
  };

  Cursor(Cursor&&) noexcept;
  Cursor& operator=(Cursor&&) noexcept;
  ~Cursor();

  /// Nothing at the end. The document shares its batch's memory, and may outlive the cursor.
  std::optional<Document> next();
  /// All that remain.
  std::vector<Document> to_vector();

  Iterator begin() { return Iterator(*this); }
  std::default_sentinel_t end() const { return {}; }

 private:
  friend class detail::CursorState;

  explicit Cursor(std::unique_ptr<detail::CursorState> state);

  std::unique_ptr<detail::CursorState> state_;
};

}  // namespace sheaf
