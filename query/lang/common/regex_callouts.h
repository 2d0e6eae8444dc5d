#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>

// A running PCRE2 match can be stopped only from a callout, which is written (?C) in its pattern. PCRE2 can put one
// before every item, but that makes matching many times slower. The functions here put in the few that are needed.
namespace sheaf::query {

// The length of each item of a pattern, by its position. An item is an atom with its quantifier, a bracket or a bar.
using PatternItems = std::map<std::size_t, std::size_t>;

// Returns the pattern with callouts so placed that a match passes over the subject only a few times between two of
// them. Returns nothing if a callout would be needed within \Q...\E.
std::optional<std::string> with_callouts(std::string_view pattern, const PatternItems& items);

// Returns the pattern with a callout for each position of the subject at which a match is tried.
std::string with_leading_callout(std::string_view pattern);

}  // namespace sheaf::query
