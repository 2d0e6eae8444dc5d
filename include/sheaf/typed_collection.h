#pragma once

#include <optional>
#include <vector>

#include "sheaf/collection.h"
#include "sheaf/mapping.h"

namespace sheaf {

/// A Cursor that gives structs.
template <class Object>
class TypedCursor {
 public:
  class Iterator {
   public:
    using value_type = Object;
    using difference_type = std::ptrdiff_t;

    explicit Iterator(Cursor::Iterator at) : at_(std::move(at)) {}

    Object operator*() const { return from_document<Object>(*at_); }
    Iterator& operator++() {
      ++at_;
      return *this;
    }
    void operator++(int) { ++at_; }
    bool operator==(std::default_sentinel_t end) const { return at_ == end; }

   private:
    Cursor::Iterator at_;
  };

  explicit TypedCursor(Cursor documents) : documents_(std::move(documents)) {}

  std::optional<Object> next() {
    const std::optional<Document> document = documents_.next();
    return document ? std::optional(from_document<Object>(*document)) : std::nullopt;
  }

  std::vector<Object> to_vector() {
    std::vector<Object> objects;
    for (const Document& document : documents_) objects.push_back(from_document<Object>(document));
    return objects;
  }

  Iterator begin() { return Iterator(documents_.begin()); }
  std::default_sentinel_t end() const { return {}; }

 private:
  Cursor documents_;
};

/// A Collection whose documents are structs with SHEAF_FIELDS. The calls here take and give those, and throw as
/// from_document() does. All others, such as update_one, are Collection's own.
template <detail::Mapped Object>
class TypedCollection : public Collection {
 public:
  TypedCollection(const Collection& collection) : Collection(collection) {}

  const Collection& documents() const { return *this; }  ///< For the calls that this class hides.

  [[nodiscard]] TypedCollection with_time_limit(std::int32_t milliseconds) const {
    return Collection::with_time_limit(milliseconds);
  }
  [[nodiscard]] TypedCollection with_comment(std::string_view comment) const {
    return Collection::with_comment(comment);
  }

  Value insert_one(Scope scope, const Object& object) const {
    return Collection::insert_one(scope, to_document(object));
  }

  BulkResult insert_many(Scope scope, const std::vector<Object>& objects, const BulkOptions& options = {}) const {
    std::vector<Document> mapped;
    mapped.reserve(objects.size());
    for (const Object& object : objects) mapped.push_back(to_document(object));
    return Collection::insert_many(scope, mapped, options);
  }

  [[nodiscard]] TypedCursor<Object> find(Scope scope, const Document& filter = {},
                                         const FindOptions& options = {}) const {
    return TypedCursor<Object>(Collection::find(scope, filter, options));
  }

  [[nodiscard]] std::optional<Object> find_one(Scope scope, const Document& filter = {},
                                               const FindOptions& options = {}) const {
    return read(Collection::find_one(scope, filter, options));
  }

  /// The stored fields that the struct lacks are lost.
  UpdateResult replace_one(Scope scope, const Document& filter, const Object& replacement,
                           const UpdateOptions& options = {}) const {
    return Collection::replace_one(scope, filter, to_document(replacement), options);
  }

  std::optional<Object> find_one_and_update(Scope scope, const Document& filter, const Value& change,
                                            const FindAndModifyOptions& options = {}) const {
    return read(Collection::find_one_and_update(scope, filter, change, options));
  }

  std::optional<Object> find_one_and_replace(Scope scope, const Document& filter, const Object& replacement,
                                             const FindAndModifyOptions& options = {}) const {
    return read(Collection::find_one_and_replace(scope, filter, to_document(replacement), options));
  }

  std::optional<Object> find_one_and_delete(Scope scope, const Document& filter,
                                            const FindAndModifyOptions& options = {}) const {
    return read(Collection::find_one_and_delete(scope, filter, options));
  }

  // The same calls with no transaction or session.
  Value insert_one(const Object& object) const { return insert_one(Scope::none(), object); }
  BulkResult insert_many(const std::vector<Object>& objects, const BulkOptions& options = {}) const {
    return insert_many(Scope::none(), objects, options);
  }
  [[nodiscard]] TypedCursor<Object> find(const Document& filter = {}, const FindOptions& options = {}) const {
    return find(Scope::none(), filter, options);
  }
  [[nodiscard]] std::optional<Object> find_one(const Document& filter = {}, const FindOptions& options = {}) const {
    return find_one(Scope::none(), filter, options);
  }
  UpdateResult replace_one(const Document& filter, const Object& replacement, const UpdateOptions& options = {}) const {
    return replace_one(Scope::none(), filter, replacement, options);
  }
  std::optional<Object> find_one_and_update(const Document& filter, const Value& change,
                                            const FindAndModifyOptions& options = {}) const {
    return find_one_and_update(Scope::none(), filter, change, options);
  }
  std::optional<Object> find_one_and_replace(const Document& filter, const Object& replacement,
                                             const FindAndModifyOptions& options = {}) const {
    return find_one_and_replace(Scope::none(), filter, replacement, options);
  }
  std::optional<Object> find_one_and_delete(const Document& filter, const FindAndModifyOptions& options = {}) const {
    return find_one_and_delete(Scope::none(), filter, options);
  }

 private:
  static std::optional<Object> read(const std::optional<Document>& document) {
    return document ? std::optional(from_document<Object>(*document)) : std::nullopt;
  }
};

}  // namespace sheaf
