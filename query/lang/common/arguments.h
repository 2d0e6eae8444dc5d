#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "engine/bson/value.h"
#include "sheaf/error_code.h"

namespace sheaf::query {

// Reads the named fields of a command or of a document of options, and remembers which it has read, so that finish()
// can refuse the others. A field of the wrong type throws TypeMismatch. A null counts as left out, except in any().
class Arguments {
 public:
  // `owner` names the command or option in messages. It and `fields` must outlive this object.
  Arguments() = default;
  Arguments(bson::DocumentView fields, std::string_view owner) { reset(fields, owner); }

  void reset(bson::DocumentView fields, std::string_view owner);

  bson::ValueView any(std::string_view name);
  std::optional<bson::DocumentView> document(std::string_view name);
  std::optional<bson::ArrayView> array(std::string_view name);
  std::optional<std::string_view> string(std::string_view name);
  std::optional<bson::Timestamp> timestamp(std::string_view name);
  std::optional<bool> boolean(std::string_view name);
  std::optional<bool> truth(std::string_view name);            // Accepts a boolean or a number.
  std::optional<std::int64_t> integer(std::string_view name);  // Accepts any number, and makes it whole and clamps it.
  // Reads as integer() does, but throws BadValue for a negative number.
  std::optional<std::int64_t> count(std::string_view name);

  bson::DocumentView document_or_empty(std::string_view name) { return document(name).value_or(bson::DocumentView()); }
  bool flag(std::string_view name) { return boolean(name).value_or(false); }

  // Takes a field that must be there: `arguments.required("q", &Arguments::document)`.
  template <class Result>
  Result required(std::string_view name, std::optional<Result> (Arguments::*read)(std::string_view)) {
    const std::optional<Result> found = (this->*read)(name);
    if (!found) fail_missing(name);
    return *found;
  }
  bson::ValueView required(std::string_view name);

  bson::Document take_rest();  // Returns the fields that nothing has read.

  // Throws TypeMismatch if one of these fields is null. MongoDB takes a null for some options and not for others.
  void refuse_null(std::initializer_list<std::string_view> names) const;

  // Skips fields that cannot change what Sheaf does, such as advice to a replica set.
  void ignore(std::initializer_list<std::string_view> names);
  void ignore_rest() { unread_count_ = 0; }
  // Throws NotImplemented if one of these fields is given. They are options of MongoDB's that Sheaf lacks.
  void refuse(std::initializer_list<std::string_view> names);

  // Throws IDLUnknownField, or `code`, for a field that nothing has read.
  void finish(ErrorCode code = ErrorCode::IDLUnknownField);
  bool is_finished() const { return finished_; }

 private:
  static constexpr std::size_t max_fields = 40;

  bson::ValueView typed(std::string_view name, bson::Type type);
  [[noreturn]] void fail_missing(std::string_view name) const;
  [[noreturn]] void fail_type(std::string_view name, std::string_view expected, bson::ValueView found) const;

  std::string_view owner_;
  bson::Field unread_[max_fields];
  std::size_t unread_count_ = 0;
  bool finished_ = false;
};

}  // namespace sheaf::query
