#pragma once

#include "engine/bson/builder.h"
#include "sheaf/client.h"

namespace sheaf::detail {

// The library's way into its public types. A view lasts as long as what it was taken from.
struct Access {
  static bson::DocumentView view(const Document& document) {
    return document.bytes_ ? bson::DocumentView(document.bytes_.get()) : bson::DocumentView();
  }
  static bson::ValueView view(const Array& array) { return bson::ArrayView(view(array.fields_)).as_value(); }
  static bson::ValueView view(const Value& value) {
    return {value.type_, {value.shared_ ? value.shared_.get() : value.small_, value.size_}};
  }

  // Makes a Document that takes over the builder's bytes.
  static Document finish(bson::Builder& builder);
  static Document share(const SharedBytes& bytes);
  static Array as_array(Document fields);
  static Value copy_of(bson::ValueView value);

  // The result of part() shares the bytes of `whole`, which `inner` must lie in.
  static Value part(const Document& whole, bson::ValueView inner);
  static Document part(const Document& whole, bson::DocumentView inner);

  static const Document& fields(const Array& array) { return array.fields_; }
  static Document fields(const Value& container);

  static Client client(std::shared_ptr<Backend> backend) { return Client(std::move(backend)); }
  static const std::shared_ptr<Backend>& backend(const Client& client) { return client.backend_; }

  // Returns the scope's session, which is null for Scope::none(). Throws if the scope was moved from.
  static const std::shared_ptr<SessionState>& session(Scope scope);
  static std::uint64_t serial(Scope scope) { return scope.serial_; }
};

// Does as Access::view(), but throws for a missing value. `name` is the field that the value is meant for.
bson::ValueView present(const Value& value, std::string_view name);

}  // namespace sheaf::detail
