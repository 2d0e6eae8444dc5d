#pragma once

#include <compare>
#include <concepts>
#include <cstddef>
#include <iosfwd>
#include <memory>
#include <string>
#include <string_view>
#include <version>
#ifdef __cpp_lib_format
#include <format>
#endif

// What as_string() returns. Assign either to a std::string, which is always safe.
namespace sheaf {

/// A std::string_view that also converts to a std::string.
struct StringView : std::string_view {
  using std::string_view::basic_string_view;
  using std::string_view::operator=;
  explicit constexpr StringView(std::string_view text) : std::string_view(text) {}

  operator std::string() const { return {data(), size()}; }
};

/// A string of a document that is about to be destroyed. It keeps the bytes alive, and reads as a std::string_view
/// does. Taking a real view of it while it is a temporary gets a warning.
class TemporaryString {
 public:
  TemporaryString(std::string_view text, std::shared_ptr<const char> owner) : text_(text), owner_(std::move(owner)) {}

  operator std::string() const& { return std::string(text_); }
  operator std::string_view() const& { return text_; }
  [[deprecated("the document is a temporary, so this view dangles after the statement: use a std::string")]]
  operator std::string_view() && {
    return text_;
  }

  const char* data() const { return text_.data(); }
  std::size_t size() const { return text_.size(); }
  std::size_t length() const { return text_.size(); }
  bool empty() const { return text_.empty(); }
  auto begin() const { return text_.begin(); }
  auto end() const { return text_.end(); }
  auto rbegin() const { return text_.rbegin(); }
  auto rend() const { return text_.rend(); }
  const char& front() const { return text_.front(); }
  const char& back() const { return text_.back(); }
  const char& at(std::size_t position) const { return text_.at(position); }
  const char& operator[](std::size_t position) const { return text_[position]; }
  TemporaryString substr(std::size_t from = 0, std::size_t count = std::string_view::npos) const {
    return {text_.substr(from, count), owner_};
  }
  void remove_prefix(std::size_t count) { text_.remove_prefix(count); }
  void remove_suffix(std::size_t count) { text_.remove_suffix(count); }
  bool starts_with(const auto& part) const { return text_.starts_with(part); }
  bool ends_with(const auto& part) const { return text_.ends_with(part); }
  int compare(const auto&... given) const { return text_.compare(given...); }
  std::size_t copy(char* into, std::size_t count, std::size_t from = 0) const { return text_.copy(into, count, from); }
  std::size_t find(const auto&... given) const { return text_.find(given...); }
  std::size_t rfind(const auto&... given) const { return text_.rfind(given...); }
  std::size_t find_first_of(const auto&... given) const { return text_.find_first_of(given...); }
  std::size_t find_last_of(const auto&... given) const { return text_.find_last_of(given...); }
  std::size_t find_first_not_of(const auto&... given) const { return text_.find_first_not_of(given...); }
  std::size_t find_last_not_of(const auto&... given) const { return text_.find_last_not_of(given...); }

  template <std::convertible_to<std::string_view> Text>
  bool operator==(const Text& other) const {
    return text_ == std::string_view(other);
  }
  template <std::convertible_to<std::string_view> Text>
  std::strong_ordering operator<=>(const Text& other) const {
    return text_ <=> std::string_view(other);
  }

 private:
  std::string_view text_;
  std::shared_ptr<const char> owner_;
};

std::ostream& operator<<(std::ostream& out, const TemporaryString& text);

}  // namespace sheaf

template <>
struct std::hash<sheaf::StringView> : std::hash<std::string_view> {};

#ifdef __cpp_lib_format
template <>
struct std::formatter<sheaf::StringView> : std::formatter<std::string_view> {};
template <>
struct std::formatter<sheaf::TemporaryString> : std::formatter<std::string_view> {};
#endif
