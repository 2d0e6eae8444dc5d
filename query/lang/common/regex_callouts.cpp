#include "query/lang/common/regex_callouts.h"

#include <absl/strings/ascii.h>

#include <algorithm>

namespace sheaf::query {
namespace {

constexpr std::string_view callout = "(?C)";
// Failing this many items at each position of the largest string still takes under a second.
constexpr std::size_t max_items_between_callouts = 32;

// Whether an item can read any amount of the subject, or ends one of several ways to match. It errs towards yes.
bool can_multiply_work(std::string_view item) {
  if (item.starts_with('|') || item.starts_with(')')) return true;
  if (item.size() == 1) return false;
  if (item.starts_with('(')) {
    // An item that closes its own bracket is a recursion or the like, unless it only sets options, as (?i) does.
    const std::size_t close = item.find(')');
    return close != std::string_view::npos && item.find_first_not_of("?imsx-", 1) != close;
  }
  // These escapes are back references, and a grapheme.
  if (item.starts_with('\\') && std::string_view("123456789gkX").find(item[1]) != std::string_view::npos) return true;
  return item.find_first_of("*+?{", 1) != std::string_view::npos;
}

// Whether the item matches one or more of a character or a class.
bool is_greedy_run(std::string_view item) {
  return item.ends_with('+') && !can_multiply_work(item.substr(0, item.size() - 1));
}

// Whether the position may lie within \Q...\E. It errs towards yes.
bool may_be_quoted(std::string_view pattern, std::size_t position) {
  const std::size_t begin = pattern.substr(0, position).rfind("\\Q");
  return begin != std::string_view::npos && pattern.find("\\E", begin) >= position;
}

// Settings such as (*UCP) must stay at the very beginning.
std::size_t end_of_settings(std::string_view pattern) {
  const auto is_in_setting = [](char c) {
    return absl::ascii_isupper(c) || absl::ascii_isdigit(c) || c == '_' || c == '=';
  };
  std::size_t end = 0;
  while (pattern.substr(end).starts_with("(*")) {
    const std::size_t close = pattern.find(')', end);
    if (close == std::string_view::npos ||
        !std::ranges::all_of(pattern.substr(end + 2, close - end - 2), is_in_setting)) {
      break;
    }
    end = close + 1;
  }
  return end;
}

}  // namespace

std::optional<std::string> with_callouts(std::string_view pattern, const PatternItems& items) {
  // A long list of alternatives is much work even if each fails at once, so entering one needs a callout too.
  const bool has_many_branches =
      static_cast<std::size_t>(std::ranges::count(pattern, '|')) > max_items_between_callouts;
  std::string result;
  std::size_t copied = 0;
  std::size_t items_since_callout = has_many_branches ? max_items_between_callouts : 0;
  for (const auto& [position, length] : items) {
    if (length == 0) continue;
    const std::string_view item = pattern.substr(position, length);
    // A pattern such as \w+@ skips a whole word when it fails, unless a callout comes first. One after it does as well.
    if (position == 0 && !has_many_branches && is_greedy_run(item)) {
      items_since_callout = max_items_between_callouts;
      continue;
    }
    const bool is_due = ++items_since_callout > max_items_between_callouts;
    if (!is_due && !can_multiply_work(item) && !(has_many_branches && item.starts_with('('))) continue;
    if (may_be_quoted(pattern, position)) return std::nullopt;
    result.append(pattern.substr(copied, position - copied)).append(callout);
    copied = position;
    items_since_callout = 0;
  }
  return result.append(pattern.substr(copied));
}

std::string with_leading_callout(std::string_view pattern) {
  return std::string(pattern).insert(end_of_settings(pattern), callout);
}

}  // namespace sheaf::query
