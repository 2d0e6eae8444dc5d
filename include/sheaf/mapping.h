#pragma once

#include <chrono>
#include <cmath>
#include <concepts>
#include <optional>
#include <string>
#include <type_traits>

#include "sheaf/document.h"

/// Maps a struct to a document with those fields, in that order. It stands in the struct's namespace:
///
///   struct Order { sheaf::ObjectId _id; std::string customer; std::vector<Item> items; };
///   SHEAF_FIELDS(Order, _id, customer, items)
///
/// A member may be whatever a Value can be made of, an enum, a time or duration of std::chrono, another such struct, or
/// an optional, a container or a map with string keys of any of these. docs/library.md says how each is stored.
#define SHEAF_FIELDS(Struct, ...)                                           \
  template <::sheaf::detail::MaybeConst<Struct> Object, class Visit>        \
  void sheaf_visit_fields(Object& sheaf_object, const Visit& sheaf_visit) { \
    SHEAF_DETAIL_FOR_EACH(SHEAF_DETAIL_VISIT_FIELD, __VA_ARGS__)            \
  }

/// Stores an enum by the names of its values, instead of their numbers. It stands in the enum's namespace.
#define SHEAF_ENUM(Enum, ...)                                         \
  template <class Visit>                                              \
  void sheaf_visit_names(Enum sheaf_enum, const Visit& sheaf_visit) { \
    SHEAF_DETAIL_FOR_EACH(SHEAF_DETAIL_VISIT_NAME, __VA_ARGS__)       \
    static_cast<void>(sheaf_enum);                                    \
  }

#define SHEAF_DETAIL_VISIT_FIELD(member) sheaf_visit(#member, sheaf_object.member);
#define SHEAF_DETAIL_VISIT_NAME(name) sheaf_visit(#name, decltype(sheaf_enum)::name);

// A macro cannot call itself, so each step is left for the next rescan, of which there are over 256.
#define SHEAF_DETAIL_FOR_EACH(macro, ...) SHEAF_DETAIL_SCAN_256(SHEAF_DETAIL_STEP(macro, __VA_ARGS__))
#define SHEAF_DETAIL_STEP(macro, first, ...) \
  macro(first) __VA_OPT__(SHEAF_DETAIL_NEXT_STEP SHEAF_DETAIL_CALL(macro, __VA_ARGS__))
#define SHEAF_DETAIL_NEXT_STEP() SHEAF_DETAIL_STEP
#define SHEAF_DETAIL_CALL ()
#define SHEAF_DETAIL_SCAN_256(...) \
  SHEAF_DETAIL_SCAN_64(SHEAF_DETAIL_SCAN_64(SHEAF_DETAIL_SCAN_64(SHEAF_DETAIL_SCAN_64(__VA_ARGS__))))
#define SHEAF_DETAIL_SCAN_64(...) \
  SHEAF_DETAIL_SCAN_16(SHEAF_DETAIL_SCAN_16(SHEAF_DETAIL_SCAN_16(SHEAF_DETAIL_SCAN_16(__VA_ARGS__))))
#define SHEAF_DETAIL_SCAN_16(...) \
  SHEAF_DETAIL_SCAN_4(SHEAF_DETAIL_SCAN_4(SHEAF_DETAIL_SCAN_4(SHEAF_DETAIL_SCAN_4(__VA_ARGS__))))
#define SHEAF_DETAIL_SCAN_4(...) SHEAF_DETAIL_SCAN(SHEAF_DETAIL_SCAN(SHEAF_DETAIL_SCAN(SHEAF_DETAIL_SCAN(__VA_ARGS__))))
#define SHEAF_DETAIL_SCAN(...) __VA_ARGS__

namespace sheaf {
namespace bson {
class Builder;
}

namespace detail {

template <class Object, class Struct>
concept MaybeConst = std::same_as<std::remove_const_t<Object>, Struct>;

template <class Object, class... Types>
concept OneOf = (std::same_as<Object, Types> || ...);

struct AnyVisit {
  void operator()(std::string_view /*name*/, const auto& /*member*/) const {}
};

template <class Object>
concept Mapped = requires(Object& object) { sheaf_visit_fields(object, AnyVisit()); };

template <class Object>
concept NamedEnum = std::is_enum_v<Object> && requires(Object value) { sheaf_visit_names(value, AnyVisit()); };

template <class Object>
concept Time = std::same_as<Object, std::chrono::time_point<std::chrono::system_clock, typename Object::duration>>;

template <class Object>
concept Duration = std::same_as<Object, std::chrono::duration<typename Object::rep, typename Object::period>>;

template <class Object>
concept Optional = std::same_as<Object, std::optional<typename Object::value_type>>;

template <class Object>
concept Container =
    !std::convertible_to<Object, std::string_view> && !std::same_as<typename Object::value_type, Object> &&
    requires(const Object& container) { container.begin() != container.end(); };

template <class Object>
concept Map = Container<Object> && std::same_as<typename Object::key_type, std::string> &&
              requires { typename Object::mapped_type; };

// What Value takes by itself.
template <class Object>
concept Native =
    Integer<Object> || std::floating_point<Object> ||
    OneOf<Object, bool, std::string, ObjectId, Date, Decimal, Binary, Regex, Timestamp, Document, Array, Value>;

template <class Object>
constexpr bool is_storable() {
  if constexpr (Map<Object>) {
    return is_storable<typename Object::mapped_type>();
  } else if constexpr (Optional<Object> || Container<Object>) {
    return is_storable<typename Object::value_type>();
  } else {
    return Native<Object> || Mapped<Object> || std::is_enum_v<Object> || Time<Object> || Duration<Object>;
  }
}

// Where a value lies in its document. It is spelt out only for an error.
struct Path {
  const Path* parent = nullptr;  // Null for the document itself.
  std::string_view name{};
  std::int64_t position = -1;  // In an array, in place of the name.

  bool is_id() const { return parent != nullptr && parent->parent == nullptr && name == "_id"; }
};

[[noreturn]] void fail_at(const Path& path, const Error& cause);
[[noreturn]] void fail_to_fit(const Value& value);
double exact_double(const Value& value);

// Adds to the container that write_container() is making.
class Writer {
 public:
  explicit Writer(bson::Builder& builder) : builder_(builder) {}

  void add(const Path& path, const Value& value);
  void add_text(const Path& path, std::string_view text);
  void open(const Path& path, Type container);
  void close();

 private:
  bson::Builder& builder_;
  int depth_ = 1;
};

Document write_container(Type type, void (*fill)(Writer&, const void* object), const void* object);
Array as_array(Document fields);

template <class Object>
Value scalar_of(const Object& object) {
  if constexpr (NamedEnum<Object>) {
    std::string_view found;
    sheaf_visit_names(
        object, [&](std::string_view name, Object value) { found = found.empty() && value == object ? name : found; });
    if (found.empty())
      throw Error(ErrorCode::BadValue,
                  "SHEAF_ENUM does not list the value " + std::to_string(static_cast<std::int64_t>(object)));
    return found;
  } else if constexpr (std::is_enum_v<Object>) {
    return +static_cast<std::underlying_type_t<Object>>(object);
  } else if constexpr (Time<Object>) {
    return Date{std::chrono::floor<std::chrono::milliseconds>(object).time_since_epoch().count()};
  } else if constexpr (Duration<Object>) {
    return object.count();
  } else {
    return object;
  }
}

template <class Object>
constexpr Type container_for = Mapped<Object> || Map<Object> ? Type::Document : Type::Array;

template <class Object>
void write_value(Writer& out, const Object& object, const Path& path);

template <class Object>
void write_members(Writer& out, const Object& object, const Path& path) {
  if constexpr (Mapped<Object>) {
    sheaf_visit_fields(object, [&]<class Member>(std::string_view name, const Member& member) {
      const Path inner{&path, name};
      if constexpr (Optional<Member>) {
        if (member) write_value(out, *member, inner);
      } else if constexpr (std::same_as<Member, ObjectId>) {
        if (!inner.is_id() || member != ObjectId()) out.add(inner, member);
      } else if constexpr (std::same_as<Member, Value>) {
        if (!member.is_missing()) out.add(inner, member);
      } else {
        write_value(out, member, inner);
      }
    });
  } else if constexpr (Map<Object>) {
    for (const auto& [name, member] : object) write_value(out, member, {&path, name});
  } else {
    std::int64_t position = 0;
    for (const auto& element : object) write_value<typename Object::value_type>(out, element, {&path, {}, position++});
  }
}

template <class Object>
void write_value(Writer& out, const Object& object, const Path& path) {
  static_assert(is_storable<Object>(), "this type cannot be stored: a struct needs SHEAF_FIELDS");
  if constexpr (std::same_as<Object, std::string>) {
    out.add_text(path, object);
  } else if constexpr (Optional<Object>) {
    object ? write_value(out, *object, path) : out.add(path, nullptr);
  } else if constexpr (Mapped<Object> || Container<Object>) {
    out.open(path, container_for<Object>);
    write_members(out, object, path);
    out.close();
  } else {
    out.add(path, [&] {
      try {
        return scalar_of(object);
      } catch (const Error& error) {
        fail_at(path, error);
      }
    }());
  }
}

template <class Object>
Document write_whole(const Object& object, const Path* root) {
  const std::pair whole(&object, root);
  const auto fill = [](Writer& out, const void* given) {
    const auto [inner, path] = *static_cast<decltype(&whole)>(given);
    write_members(out, *inner, *path);
  };
  return write_container(container_for<Object>, fill, &whole);
}

// A container of Values is left out, or `std::vector<Value> copy{values}` would nest them. It has Array::from.
template <class Object>
  requires(is_storable<Object>() && !Native<Object> && !Optional<Object> &&
           !requires { requires std::same_as<typename Object::value_type, Value>; })
struct Conversion<Object> {
  static Value to_value(const Object& object) {
    if constexpr (Mapped<Object> || Container<Object>) {
      const Path root;
      const Path inside{&root};  // The value will lie inside a document, so an `_id` of its own is nothing special.
      const Document members = write_whole(object, &inside);
      return container_for<Object> == Type::Array ? Value(as_array(members)) : Value(members);
    } else {
      return scalar_of(object);
    }
  }
};

template <class Object>
Object read_scalar(const Value& value) {
  if constexpr (Integer<Object>) {
    const std::int64_t number = value.as_int64();
    if (!std::in_range<Object>(number)) fail_to_fit(value);
    return static_cast<Object>(number);
  } else if constexpr (std::floating_point<Object>) {
    const double number = exact_double(value);
    if (std::isfinite(number) && std::abs(number) > std::numeric_limits<Object>::max()) fail_to_fit(value);
    return static_cast<Object>(number);
  } else if constexpr (NamedEnum<Object>) {
    std::optional<Object> found;
    sheaf_visit_names(Object(), [&, wanted = value.as_string()](std::string_view name, Object each) {
      found = name == wanted ? each : found;
    });
    if (!found) fail_to_fit(value);
    return *found;
  } else if constexpr (std::is_enum_v<Object>) {
    const std::int64_t number = value.as_int64();
    const auto narrow = static_cast<std::underlying_type_t<Object>>(number);
    if (std::cmp_not_equal(+narrow, number)) fail_to_fit(value);
    return static_cast<Object>(narrow);
  } else if constexpr (Time<Object>) {
    using Seconds = std::chrono::duration<double>;
    const std::chrono::milliseconds stored(value.as_date().milliseconds);
    if (std::chrono::abs(Seconds(stored)) > Seconds(Object::duration::max())) fail_to_fit(value);
    const auto converted = std::chrono::duration_cast<typename Object::duration>(stored);
    if (std::chrono::round<std::chrono::milliseconds>(converted) != stored) fail_to_fit(value);
    return Object(converted);
  } else if constexpr (Duration<Object>) {
    return Object(read_scalar<typename Object::rep>(value));
  } else if constexpr (std::same_as<Object, bool>) {
    return value.as_bool();
  } else if constexpr (std::same_as<Object, std::string>) {
    return value.as_string();
  } else if constexpr (std::same_as<Object, ObjectId>) {
    return value.as_object_id();
  } else if constexpr (std::same_as<Object, Date>) {
    return value.as_date();
  } else if constexpr (std::same_as<Object, Decimal>) {
    return value.as_decimal();
  } else if constexpr (std::same_as<Object, Binary>) {
    return value.as_binary();
  } else if constexpr (std::same_as<Object, Regex>) {
    return value.as_regex();
  } else if constexpr (std::same_as<Object, Timestamp>) {
    return value.as_timestamp();
  } else if constexpr (std::same_as<Object, Document>) {
    return value.as_document();
  } else if constexpr (std::same_as<Object, Array>) {
    return value.as_array();
  } else {
    return value;
  }
}

template <class Object>
Object read_value(const Value& value, const Path& path);

template <Mapped Object>
Object read_struct(const Document& document, const Path& path) {
  Object object{};
  sheaf_visit_fields(object, [&]<class Member>(std::string_view name, Member& member) {
    const Path inner{&path, name};
    const Value value = document[name];
    // An unset ObjectId is left out, so it must read back.
    if (!std::same_as<Member, ObjectId> || !value.is_missing() || !inner.is_id())
      member = read_value<Member>(value, inner);
  });
  return object;
}

template <Container Object>
Object read_elements(const Array& elements, const Path& path) {
  using Element = typename Object::value_type;
  Object object{};
  std::int64_t position = 0;
  if constexpr (requires { std::tuple_size<Object>::value; }) {
    if (elements.size() != object.size())
      fail_at(path, {ErrorCode::TypeMismatch, "expected " + std::to_string(object.size()) + " elements"});
    for (auto slot = object.begin(); const Value element : elements)
      *slot++ = read_value<Element>(element, {&path, {}, position++});
  } else {
    for (const Value element : elements)
      object.insert(object.end(), read_value<Element>(element, {&path, {}, position++}));
  }
  return object;
}

template <class Object>
Object read_value(const Value& value, const Path& path) {
  static_assert(is_storable<Object>(), "this type cannot be read: a struct needs SHEAF_FIELDS");
  if constexpr (Optional<Object>) {
    if (value.is_missing() || value.is_null()) return std::nullopt;
    return read_value<typename Object::value_type>(value, path);
  } else if constexpr (Mapped<Object>) {
    return read_struct<Object>(read_value<Document>(value, path), path);
  } else if constexpr (Map<Object>) {
    Object object;
    for (const Field& field : read_value<Document>(value, path))
      object.emplace(field.name, read_value<typename Object::mapped_type>(field.value, {&path, field.name}));
    return object;
  } else if constexpr (Container<Object>) {
    return read_elements<Object>(read_value<Array>(value, path), path);
  } else {
    try {
      return read_scalar<Object>(value);
    } catch (const Error& error) {
      fail_at(path, error);
    }
  }
}

}  // namespace detail

/// The document for a struct with SHEAF_FIELDS. It leaves out an empty optional, and an `_id` that is an unset
/// ObjectId.
template <detail::Mapped Object>
Document to_document(const Object& object) {
  const detail::Path root;
  return detail::write_whole(object, &root);
}

/// The reverse. It ignores the fields that the struct lacks. Throws NoSuchKey for a missing field that is not optional,
/// and TypeMismatch for a value of another type or one that does not fit. The error's details() have the `path`.
template <detail::Mapped Object>
Object from_document(const Document& document) {
  return detail::read_struct<Object>(document, {});
}

template <class Object>
Object Value::as() const {
  return detail::read_value<Object>(*this, {});
}

}  // namespace sheaf
