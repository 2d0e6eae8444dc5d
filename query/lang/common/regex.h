#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "engine/base/interrupt.h"
#include "sheaf/error_code.h"

namespace sheaf::query {

// A compiled PCRE2 pattern. Immutable, cheap to copy, and safe to share between threads.
// A match throws if it backtracks too far or needs too much memory. It also polls its Interrupt as it goes, because one
// that stays within those limits can still take hours on a long subject.
class CompiledRegex {
 public:
  // The whole match, then each group, as views of the subject. A group that took no part in the match is empty.
  using Captures = std::vector<std::optional<std::string_view>>;

  // `options` are any of "imsxu". Throws if they or the pattern are invalid: MongoDB's code for a bad pattern depends
  // on where it stands.
  CompiledRegex(std::string_view pattern, std::string_view options, ErrorCode if_invalid = ErrorCode::RegexInvalid);

  bool matches(std::string_view subject, Interrupt& interrupt) const;

  // Finds the first match that starts at or after the byte `offset`. The offset must be 0 until a match was found in
  // this subject: only the first search checks that it is UTF-8, or finding every match would take quadratic time.
  std::optional<Captures> find(std::string_view subject, Interrupt& interrupt, std::size_t offset = 0) const;

 private:
  struct Impl;

  std::shared_ptr<const Impl> impl_;
};

}  // namespace sheaf::query
