#include <algorithm>

#include "engine/base/clock.h"
#include "engine/base/fail.h"
#include "engine/base/hex.h"
#include "engine/bson/number.h"
#include "engine/bson/order.h"
#include "engine/bson/validate.h"
#include "query/api/access.h"

namespace sheaf {

using detail::Access;

namespace {

void check_name(std::string_view name) {
  if (const std::size_t zero = name.find('\0'); zero != std::string_view::npos) {
    fail(ErrorCode::BadValue, "a field's name cannot hold a zero byte, as the one that begins '{}' does",
         name.substr(0, zero));
  }
}

Document finish_checked(bson::Builder& builder) {
  Document document = Access::finish(builder);
  if (bson::is_deeper_than(Access::view(document), bson::max_depth)) {
    fail(ErrorCode::Overflow, "a document is nested more than {} levels deep", bson::max_depth);
  }
  return document;
}

template <class Fields>
Document build(const Fields& fields) {
  if (std::empty(fields)) return {};
  bson::Builder builder;
  for (const Field& field : fields) {
    check_name(field.name);
    builder.add(field.name, detail::present(field.value, field.name));
  }
  return finish_checked(builder);
}

[[noreturn]] void fail_as(const Value& value, std::string_view wanted) {
  if (value.is_missing()) fail(ErrorCode::NoSuchKey, "expected {}, but the field is missing", wanted);
  fail(ErrorCode::TypeMismatch, "expected {}, but the value is of type {}", wanted,
       bson::type_name(Access::view(value).type()));
}

bson::ValueView typed(const Value& value, Type type) {
  if (value.type() != type) fail_as(value, bson::type_name(type));
  return Access::view(value);
}

bson::ValueView number(const Value& value) {
  if (!Access::view(value).is_number()) fail_as(value, "a number");
  return Access::view(value);
}

void check_size(std::string_view bytes) {
  if (bytes.size() > bson::Builder::max_size) {
    fail(ErrorCode::BSONObjectTooLarge, "a value of {} bytes can be in no document", bytes.size());
  }
}

Value encode(const Binary& binary) {
  check_size(binary.bytes);
  return Access::copy_of(bson::Value(bson::Binary{binary.subtype, binary.bytes}));
}

Value encode(Regex regex) {
  check_size(regex.pattern);
  if ((regex.pattern + regex.options).find('\0') != std::string::npos) {
    fail(ErrorCode::BadValue, "a regular expression cannot hold a zero byte: write it as \\x00");
  }
  std::ranges::sort(regex.options);  // BSON requires the options in order.
  return Access::copy_of(bson::Value(bson::Regex{regex.pattern, regex.options}));
}

const char* first_field(const Document& document) { return document.bson().data() + sizeof(std::int32_t); }
const char* terminator(const Document& document) { return &document.bson().back(); }

}  // namespace

namespace detail {

Document Access::finish(bson::Builder& builder) { return share(builder.finish().shared_bytes()); }

Document Access::share(const SharedBytes& bytes) {
  Document document;
  document.bytes_ = {bytes, bytes->data()};
  return document;
}

Array Access::as_array(Document fields) {
  Array array;
  array.fields_ = std::move(fields);
  return array;
}

Value Access::copy_of(bson::ValueView value) { return Value(value.type(), value.bytes().data(), value.bytes().size()); }

Value Access::part(const Document& whole, bson::ValueView inner) {
  // A string is never copied, so that a view of it outlives the Value.
  if (inner.bytes().size() <= sizeof(Decimal) && !inner.is_string() && !inner.is_container()) return copy_of(inner);
  Value value = copy_of({inner.type(), ""});
  value.shared_ = {whole.bytes_, inner.bytes().data()};
  value.size_ = inner.bytes().size();
  return value;
}

Document Access::part(const Document& whole, bson::DocumentView inner) {
  Document document;
  document.bytes_ = {whole.bytes_, inner.bytes().data()};
  return document;
}

Document Access::fields(const Value& container) {
  if (!container.shared_) return Document::from_bson(view(container).bytes());
  Document document;
  document.bytes_ = container.shared_;
  return document;
}

bson::ValueView present(const Value& value, std::string_view name) {
  if (value.is_missing()) fail(ErrorCode::NoSuchKey, "the value for '{}' was read from a field that is missing", name);
  return Access::view(value);
}

template <class Item>
Item Iterator<Item>::operator*() const {
  const bson::Field field = *bson::FieldIterator(at_);
  if constexpr (std::same_as<Item, Field>) {
    return {field.name, Access::part(whole_, field.value)};
  } else {
    return Access::part(whole_, field.value);
  }
}

template <class Item>
Iterator<Item>& Iterator<Item>::operator++() {
  const std::string_view bytes = bson::FieldIterator(at_)->value.bytes();
  at_ = bytes.data() + bytes.size();
  return *this;
}

template class Iterator<Field>;
template class Iterator<Value>;

const Value& no_element() {
  static const Value* const marker = new Value(nullptr);  // Never destroyed, so usable while the program exits.
  return *marker;
}

Array make_array(std::initializer_list<const Value*> elements) {
  bson::Builder builder(bson::Type::Array);
  for (const Value* element : elements) {
    if (element != &no_element()) builder.push(present(*element, "an element"));
  }
  return Access::as_array(finish_checked(builder));
}

}  // namespace detail

ObjectId ObjectId::generate() { return std::bit_cast<ObjectId>(bson::generate_object_id()); }

ObjectId ObjectId::parse(std::string_view text) {
  ObjectId id;
  const std::optional<std::string> bytes = text.size() == 2 * id.bytes.size() ? from_hex(text) : std::nullopt;
  if (!bytes) fail(ErrorCode::FailedToParse, "an ObjectId is 24 hexadecimal digits, not '{:.40}'", text);
  std::ranges::copy(*bytes, id.bytes.begin());
  return id;
}

std::string ObjectId::to_string() const {
  std::string text;
  for (const unsigned byte : bytes) text += fmt::format("{:02x}", byte);
  return text;
}

Date Date::now() { return {wall_ms()}; }

Decimal Decimal::parse(std::string_view text) {
  const std::optional<bson::Decimal> parsed = bson::Decimal::parse(text);
  if (!parsed) fail(ErrorCode::FailedToParse, "'{:.60}' is not a decimal of at most 34 digits", text);
  return std::bit_cast<Decimal>(*parsed);
}

std::string Decimal::to_string() const { return std::bit_cast<bson::Decimal>(*this).to_string(); }

Document::Document(std::initializer_list<Field> fields) : Document(build(fields)) {}
Document Document::from_fields(const std::vector<Field>& fields) { return build(fields); }

Document Document::from_bson(std::string_view bytes) {
  if (bson::validate(bytes).bytes().size() != bytes.size()) {
    fail(ErrorCode::InvalidBSON, "invalid BSON: more bytes follow the document");
  }
  const SharedBytes copy = share(std::string(bytes));
  Document document;
  document.bytes_ = {copy, copy->data()};
  return document;
}

std::string_view Document::bson() const { return Access::view(*this).bytes(); }
Value Document::operator[](std::string_view name) const& { return Access::part(*this, Access::view(*this)[name]); }
bool Document::contains(std::string_view name) const { return Access::view(*this).contains(name); }

Document Document::with(std::string_view name, const Value& value) const {
  check_name(name);
  const bson::ValueView given = detail::present(value, name);
  bson::Builder builder;
  for (const bson::Field field : Access::view(*this)) builder.add(field.name, field.name == name ? given : field.value);
  if (!contains(name)) builder.add(name, given);
  return finish_checked(builder);
}

Document Document::without(std::string_view name) const {
  bson::Builder builder;
  for (const bson::Field field : Access::view(*this)) {
    if (field.name != name) builder.add(field);
  }
  return Access::finish(builder);
}

std::optional<std::string> Document::find_invalid_text() const { return bson::find_invalid_text(Access::view(*this)); }
bool Document::empty() const { return Access::view(*this).empty(); }
std::size_t Document::size() const { return Access::view(*this).size(); }
detail::Iterator<Field> Document::begin() const { return {*this, first_field(*this)}; }
detail::Iterator<Field> Document::end() const { return {{}, terminator(*this)}; }

bool Document::operator==(const Document& other) const {
  return bson::equal(Access::view(*this).as_value(), Access::view(other).as_value());
}

Array Array::from_values(const std::vector<Value>& elements) {
  bson::Builder builder(bson::Type::Array);
  for (const Value& element : elements) builder.push(detail::present(element, "an element"));
  return Access::as_array(finish_checked(builder));
}

Value Array::operator[](std::size_t position) const& {
  return Access::part(fields_, Access::view(*this).as_array()[position]);
}

detail::Iterator<Value> Array::begin() const { return {fields_, first_field(fields_)}; }
detail::Iterator<Value> Array::end() const { return {{}, terminator(fields_)}; }

Value::Value(Type type, const void* bytes, std::size_t size) : size_(size), type_(type) {
  if (size <= sizeof small_) {
    std::memcpy(small_, bytes, size);
    return;
  }
  const SharedBytes copy = share(std::string(static_cast<const char*>(bytes), size));
  shared_ = {copy, copy->data()};
}

Value::Value(const Document& document) : Value(Access::part(document, Access::view(document).as_value())) {}
Value::Value(const Array& array) : Value(Access::part(Access::fields(array), Access::view(array))) {}

Value::Value(const char* text)
    : Value(text != nullptr ? std::string_view(text) : throw Error(ErrorCode::BadValue, "the text is a null pointer")) {
}

Value::Value(std::string_view text) : size_(sizeof(std::int32_t) + text.size() + 1), type_(Type::String) {
  check_size(text);
  char* bytes = small_;
  if (size_ > sizeof small_) {
    const auto room = std::make_shared<char[]>(size_);
    bytes = room.get();
    shared_ = {room, bytes};
  }
  store(bytes, static_cast<std::uint32_t>(text.size() + 1));
  std::ranges::copy(text, bytes + sizeof(std::int32_t));
}

Value::Value(const ObjectId& id) : Value(Type::ObjectId, &id, sizeof id) {}
Value::Value(Date date) : Value(Type::Date, &date, sizeof date) {}
Value::Value(Decimal number) : Value(Type::Decimal, &number, sizeof number) {}

Value::Value(Timestamp timestamp)
    : Value(
          Access::copy_of(bson::Value(bson::Timestamp{std::uint64_t{timestamp.seconds} << 32 | timestamp.increment}))) {
}

Value::Value(const Binary& binary) : Value(encode(binary)) {}
Value::Value(const Regex& regex) : Value(encode(regex)) {}

Value Value::of_unsigned(std::uint64_t number) {
  if (!std::in_range<std::int64_t>(number)) {
    fail(ErrorCode::Overflow, "{} does not fit in a signed 64-bit integer: store it as a Decimal or a string", number);
  }
  return of_int64(static_cast<std::int64_t>(number));
}

bool Value::as_bool() const { return typed(*this, Type::Bool).as_bool(); }

std::int64_t Value::as_int64() const {
  const std::optional<std::int64_t> exact = bson::exact_integer(number(*this));
  if (!exact) fail(ErrorCode::TypeMismatch, "expected a 64-bit integer, but the value is {}", to_json());
  return *exact;
}

double Value::as_double() const { return bson::to_double(number(*this)); }
Decimal Value::as_decimal() const { return std::bit_cast<Decimal>(bson::to_decimal(number(*this))); }
StringView Value::as_string() const { return StringView(typed(*this, Type::String).as_string()); }
ObjectId Value::as_object_id() const { return std::bit_cast<ObjectId>(typed(*this, Type::ObjectId).as_object_id()); }
Date Value::as_date() const { return {typed(*this, Type::Date).as_date().milliseconds}; }

TemporaryString TemporaryValue::as_string() && {
  if (shared_) return {Value::as_string(), shared_};
  const SharedBytes copy = share(std::string(Value::as_string()));
  return {*copy, {copy, copy->data()}};
}

Document Value::as_document() const {
  typed(*this, Type::Document);
  return Access::fields(*this);
}

Array Value::as_array() const {
  typed(*this, Type::Array);
  return Access::as_array(Access::fields(*this));
}

Timestamp Value::as_timestamp() const {
  const std::uint64_t bits = typed(*this, Type::Timestamp).as_timestamp().bits;
  return {.seconds = static_cast<std::uint32_t>(bits >> 32), .increment = static_cast<std::uint32_t>(bits)};
}

Binary Value::as_binary() const {
  const bson::Binary binary = typed(*this, Type::Binary).as_binary();
  return {.bytes = std::string(binary.bytes), .subtype = binary.subtype};
}

Regex Value::as_regex() const {
  const bson::Regex regex = typed(*this, Type::Regex).as_regex();
  return {.pattern = std::string(regex.pattern), .options = std::string(regex.options)};
}

Value Value::operator[](std::string_view name) const {
  if (type_ != Type::Document) return missing();
  return as_document()[name];
}

bool Value::operator==(const Value& other) const {
  return is_missing() == other.is_missing() && bson::equal(Access::view(*this), Access::view(other));
}

Document Error::details() const { return details_bson_.empty() ? Document() : Document::from_bson(details_bson_); }

Document Error::duplicate_key() const {
  const Value key = details()["keyValue"];
  return key.type() == Type::Document ? key.as_document() : Document();
}

std::vector<std::string> Error::labels() const {
  std::vector<std::string> found;
  if (const Value listed = details()["errorLabels"]; listed.type() == Type::Array) {
    for (const Value label : listed.as_array()) found.emplace_back(label.as_string());
  }
  return found;
}

bool Error::has_label(std::string_view label) const { return std::ranges::count(labels(), label) > 0; }

}  // namespace sheaf
