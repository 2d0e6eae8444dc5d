#pragma once

#include <iterator>
#include <memory>
#include <optional>

#include "sheaf/document.h"

namespace sheaf::detail {

// The document that begin() has fetched, for as long as nobody has read it. Until then it is still its source's next.
using Lookahead = std::shared_ptr<std::optional<Document>>;

// Over a Cursor or a ChangeStream.
template <class Source>
class InputIterator {
 public:
  using value_type = Document;
  using difference_type = std::ptrdiff_t;

  const Document& operator*() const {
    unread_->reset();
    return *current_;
  }
  const Document* operator->() const { return &**this; }
  InputIterator& operator++() {
    unread_->reset();
    current_ = source_->next();
    return *this;
  }
  void operator++(int) { ++*this; }
  bool operator==(std::default_sentinel_t /*end*/) const { return !current_; }

 private:
  friend Source;

  InputIterator(Source& source, Lookahead& unread) : source_(&source), current_(source.next()) {
    unread_ = unread = std::make_shared<std::optional<Document>>(current_);
  }

  Source* source_;
  std::optional<Document> current_;
  Lookahead unread_;
};

}  // namespace sheaf::detail
