#include "query/common/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <atomic>
#include <mutex>
#include <string>

#include "engine/fail.h"

namespace sheaf::query {
namespace {

constexpr std::size_t max_pattern_size = 32764;
constexpr std::uint32_t max_match_steps = 10'000'000;
constexpr std::uint32_t max_match_kilobytes = 64 * 1024;
// Compiling to machine code costs about as much as this many short matches.
constexpr int matches_before_jit = 32;

template <auto release>
struct Releaser {
  void operator()(auto* object) const { release(object); }
};

using Code = std::unique_ptr<pcre2_code, Releaser<pcre2_code_free>>;
using MatchData = std::unique_ptr<pcre2_match_data, Releaser<pcre2_match_data_free>>;
using MatchContext = std::unique_ptr<pcre2_match_context, Releaser<pcre2_match_context_free>>;

std::string error_text(int error) {
  PCRE2_UCHAR text[160];
  pcre2_get_error_message(error, text, sizeof text);
  return reinterpret_cast<const char*>(text);
}

std::uint32_t parse_options(std::string_view options) {
  std::uint32_t flags = PCRE2_UTF;
  for (const char option : options) {
    switch (option) {
      case 'i':
        flags |= PCRE2_CASELESS;
        break;
      case 'm':
        flags |= PCRE2_MULTILINE;
        break;
      case 's':
        flags |= PCRE2_DOTALL;
        break;
      case 'x':
        flags |= PCRE2_EXTENDED;
        break;
      case 'u':
        break;
      default:
        fail(ErrorCode{51108}, "a regular expression's options are i, m, s, x and u, not '{}'", options);
    }
  }
  return flags;
}

pcre2_match_context* match_limits() {
  static const MatchContext context = [] {
    MatchContext made(pcre2_match_context_create(nullptr));
    pcre2_set_match_limit(made.get(), max_match_steps);
    pcre2_set_heap_limit(made.get(), max_match_kilobytes);
    return made;
  }();
  return context.get();
}

}  // namespace

struct Regex::Compiled {
  // Whether it matched. Text that is not UTF-8 matches nothing.
  bool match(std::string_view subject, std::size_t offset, pcre2_match_data* data) const {
    const std::uint32_t options = offset > 0 ? PCRE2_NO_UTF_CHECK : 0;
    const auto run = [&](const pcre2_code* code) {
      return pcre2_match(code, reinterpret_cast<PCRE2_SPTR>(subject.data()), subject.size(), offset, options, data,
                         match_limits());
    };
    int result = run(fastest());
    if (result == PCRE2_ERROR_JIT_STACKLIMIT) result = run(interpreted.get());
    if (result >= 0) return true;
    if (result == PCRE2_ERROR_NOMATCH || (result <= PCRE2_ERROR_UTF8_ERR1 && result >= PCRE2_ERROR_UTF8_ERR21)) {
      return false;
    }
    fail(ErrorCode{51156}, "a regular expression could not finish: {}", error_text(result));
  }

  // The machine code goes into a copy, because other threads may be matching with the original.
  const pcre2_code* fastest() const {
    if (uses.load(std::memory_order_relaxed) < matches_before_jit) {
      uses.fetch_add(1, std::memory_order_relaxed);
      return interpreted.get();
    }
    std::call_once(jit_once, [this] {
      jitted.reset(pcre2_code_copy(interpreted.get()));
      pcre2_jit_compile(jitted.get(), PCRE2_JIT_COMPLETE);
    });
    return jitted.get();
  }

  Code interpreted;
  mutable Code jitted;
  mutable std::once_flag jit_once;
  mutable std::atomic<int> uses = 0;
};

Regex::Regex(std::string_view pattern, std::string_view options, ErrorCode if_invalid) {
  if (pattern.size() > max_pattern_size) {
    fail(if_invalid, "a regular expression may have at most {} bytes", max_pattern_size);
  }
  int error = 0;
  PCRE2_SIZE offset = 0;
  auto compiled = std::make_shared<Compiled>();
  compiled->interpreted.reset(pcre2_compile(reinterpret_cast<PCRE2_SPTR>(pattern.empty() ? "" : pattern.data()),
                                            pattern.size(), parse_options(options), &error, &offset, nullptr));
  if (!compiled->interpreted) fail(if_invalid, "invalid regular expression, at byte {}: {}", offset, error_text(error));
  compiled_ = std::move(compiled);
}

bool Regex::matches(std::string_view subject) const {
  thread_local const MatchData data(pcre2_match_data_create(1, nullptr));
  return compiled_->match(subject, 0, data.get());
}

std::optional<Regex::Captures> Regex::find(std::string_view subject, std::size_t offset) const {
  while (offset > 0 && offset < subject.size() && (subject[offset] & 0xC0) == 0x80) {
    ++offset;  // \C may end a match inside a character.
  }
  const MatchData data(pcre2_match_data_create_from_pattern(compiled_->interpreted.get(), nullptr));
  if (!compiled_->match(subject, offset, data.get())) return std::nullopt;
  const PCRE2_SIZE* bounds = pcre2_get_ovector_pointer(data.get());
  Captures captures(pcre2_get_ovector_count(data.get()));
  for (auto& capture : captures) {
    if (bounds[0] != PCRE2_UNSET) capture = subject.substr(bounds[0], bounds[1] - bounds[0]);
    bounds += 2;
  }
  return captures;
}

}  // namespace sheaf::query
