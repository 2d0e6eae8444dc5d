#pragma once

#include <boost/test/unit_test.hpp>
#include <functional>
#include <iosfwd>
#include <string_view>

#include "engine/bson/value.h"
#include "sheaf/error_code.h"

namespace sheaf::test {

// Reads Extended JSON in the shell's short style: names need no quotes, strings may be in single quotes, and
// 5L is an int64, 5D a decimal, Date(5) a date, and NaN and Infinity are doubles.
bson::Document document(std::string_view text);
bson::Value value(std::string_view text);

// The code of the Error that `action` throws, or no_error.
inline constexpr ErrorCode no_error{};
ErrorCode error_of(const std::function<void()>& action);

}  // namespace sheaf::test

// What BOOST_TEST needs. Equality is exact: type and field order count.
namespace sheaf {
std::ostream& operator<<(std::ostream& out, ErrorCode code);
}  // namespace sheaf

namespace sheaf::bson {
inline bool operator==(ValueView left, ValueView right) { return left.is_identical_to(right); }
inline bool operator==(DocumentView left, DocumentView right) { return left.bytes() == right.bytes(); }
std::ostream& operator<<(std::ostream& out, ValueView value);
std::ostream& operator<<(std::ostream& out, DocumentView document);
}  // namespace sheaf::bson

// Otherwise Boost would compare two documents field by field, as collections.
template <>
struct boost::unit_test::is_forward_iterable<sheaf::bson::DocumentView> : boost::mpl::false_ {};
template <>
struct boost::unit_test::is_forward_iterable<sheaf::bson::Document> : boost::mpl::false_ {};
