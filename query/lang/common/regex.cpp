#include "query/lang/common/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <exception>
#include <mutex>
#include <string>

#include "engine/base/bytes.h"
#include "engine/base/fail.h"
#include "query/lang/common/regex_callouts.h"
#include "query/lang/common/stack.h"

namespace sheaf::query {
namespace {

constexpr std::size_t max_pattern_size = 32764;
constexpr std::uint32_t max_match_steps = 10'000'000;
constexpr std::uint32_t max_match_kilobytes = 64 * 1024;
// Compiling to machine code costs about as much as this many short matches.
constexpr int matches_before_jit = 32;

// As powers of two: the bytes that a match with no callouts may read at the very worst, and the steps that it may take
// from each starting position. With fewer than the least, too many ordinary matches would have to start again.
constexpr int quick_work_bits = 29;
constexpr int min_quick_step_bits = 5;
constexpr int max_quick_step_bits = 12;

// How much of a subject counts as one unit of work for an Interrupt, before a match and at each of its callouts.
constexpr std::size_t bytes_per_poll = 16;
constexpr std::size_t bytes_per_callout_poll = 64 * 1024;

template <auto release>
struct Releaser {
  void operator()(auto* object) const { release(object); }
};

using Code = std::unique_ptr<pcre2_code, Releaser<pcre2_code_free>>;
using MatchData = std::unique_ptr<pcre2_match_data, Releaser<pcre2_match_data_free>>;
using MatchContext = std::unique_ptr<pcre2_match_context, Releaser<pcre2_match_context_free>>;

template <class Object>
Object* not_null(Object* allocated) {
  if (allocated == nullptr) throw std::bad_alloc();
  return allocated;
}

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
        fail(ErrorCode::RegexUnknownOption, "a regular expression's options are i, m, s, x and u, not '{}'", options);
    }
  }
  return flags;
}

MatchContext make_context(std::uint32_t max_steps) {
  MatchContext context(not_null(pcre2_match_context_create(nullptr)));
  pcre2_set_match_limit(context.get(), max_steps);
  pcre2_set_heap_limit(context.get(), max_match_kilobytes);
  return context;
}

// Returns a match context that allows 2^bits steps. The contexts are never destroyed, because a store in a static
// variable runs commands as it closes.
pcre2_match_context* quick_context(int bits) {
  static const auto contexts = [] {
    std::array<pcre2_match_context*, max_quick_step_bits + 1> made{};
    for (int i = min_quick_step_bits; i <= max_quick_step_bits; ++i) made[i] = make_context(1U << i).release();
    return made;
  }();
  return contexts[bits];
}

int bits_of(std::size_t number) { return static_cast<int>(std::bit_width(number)); }

// This is many times faster than PCRE2's own check of UTF-8.
bool is_ascii(std::string_view text) {
  std::uint64_t all_bits = 0;
  for (; text.size() >= sizeof all_bits; text.remove_prefix(sizeof all_bits))
    all_bits |= load<std::uint64_t>(text.data());
  for (const char byte : text) all_bits |= static_cast<unsigned char>(byte);
  return (all_bits & 0x8080'8080'8080'8080) == 0;
}

struct RegexSearch {
  std::string_view subject;
  std::size_t offset;
  pcre2_match_data* data;
};

// Compiled code, which becomes machine code once it has been used a few times. Thread-safe.
class Program {
 public:
  explicit Program(Code code) : interpreted_(std::move(code)) {}

  const pcre2_code* code() const { return interpreted_.get(); }

  // Returns what pcre2_match does.
  int run(const RegexSearch& search, pcre2_match_context* context) const {
    const bool is_known_valid = search.offset > 0 || is_ascii(search.subject);
    const auto run_code = [&](const pcre2_code* code) {
      return pcre2_match(code, reinterpret_cast<PCRE2_SPTR>(search.subject.data()), search.subject.size(),
                         search.offset, is_known_valid ? PCRE2_NO_UTF_CHECK : 0, search.data, context);
    };
    const int result = run_code(fastest());
    return result == PCRE2_ERROR_JIT_STACKLIMIT ? run_code(code()) : result;
  }

 private:
  // The machine code goes into a copy, because other threads may be matching with the original.
  const pcre2_code* fastest() const {
    if (uses_.load(std::memory_order_relaxed) < matches_before_jit) {
      uses_.fetch_add(1, std::memory_order_relaxed);
      return code();
    }
    std::call_once(jit_once_, [this] {
      if (!has_stack_for_stages()) return;  // The JIT compiler recurses too, and cannot be stopped.
      jitted_.reset(pcre2_code_copy(code()));
      pcre2_jit_compile(jitted_.get(), PCRE2_JIT_COMPLETE);
    });
    return jitted_ ? jitted_.get() : code();
  }

  Code interpreted_;
  mutable Code jitted_;
  mutable std::once_flag jit_once_;
  mutable std::atomic<int> uses_ = 0;
};

// PCRE2 recurses for each level of brackets. Like the match contexts, this is never destroyed.
pcre2_compile_context* stack_guard() {
  static pcre2_compile_context* const context = [] {
    pcre2_compile_context* made = not_null(pcre2_compile_context_create(nullptr));
    const auto must_stop = [](std::uint32_t /*depth*/, void* /*data*/) { return has_stack_for_parsing() ? 0 : 1; };
    pcre2_set_compile_recursion_guard(made, must_stop, nullptr);
    return made;
  }();
  return context;
}

struct CompileError {
  int code = 0;
  PCRE2_SIZE offset = 0;
};

// Returns null if the pattern is invalid or too large.
Code compile(std::string_view pattern, std::uint32_t flags, CompileError& error) {
  Code code(pcre2_compile(reinterpret_cast<PCRE2_SPTR>(pattern.empty() ? "" : pattern.data()), pattern.size(), flags,
                          &error.code, &error.offset, stack_guard()));
  if (!code && error.code == PCRE2_ERROR_PARENTHESES_STACK_CHECK) {
    fail(ErrorCode::Overflow, "a regular expression is nested too deeply for its thread's stack");
  }
  return code;
}

// Lists the items of code that has a callout before each item. Returns nothing if memory runs out.
std::optional<PatternItems> items_of(const Code& code) {
  const auto add = [](pcre2_callout_enumerate_block* callout, void* items) noexcept {
    try {
      static_cast<PatternItems*>(items)->emplace(callout->pattern_position, callout->next_item_length);
      return 0;
    } catch (const std::bad_alloc&) {
      return 1;
    }
  };
  PatternItems items;
  return pcre2_callout_enumerate(code.get(), add, &items) == 0 ? std::optional(std::move(items)) : std::nullopt;
}

// Compiled code is limited to 64 KiB, so the largest patterns have room for one callout, or for none.
Code compile_with_callouts(std::string_view pattern, std::uint32_t flags) {
  CompileError ignored;
  if (Code dense = compile(pattern, flags | PCRE2_AUTO_CALLOUT, ignored)) {
    const std::optional<PatternItems> items = items_of(dense);
    const std::optional<std::string> rewritten = items ? with_callouts(pattern, *items) : std::nullopt;
    Code sparse = rewritten ? compile(*rewritten, flags, ignored) : nullptr;
    return sparse ? std::move(sparse) : std::move(dense);
  }
  if (Code leading = compile(with_leading_callout(pattern), flags, ignored)) return leading;
  return Code(not_null(compile(pattern, flags, ignored).release()));
}

// Polls an Interrupt from a match's callouts. An exception cannot pass through PCRE2, so it is kept for later.
struct Poller {
  static int on_callout(pcre2_callout_block* /*callout*/, void* self) noexcept {
    Poller& poller = *static_cast<Poller*>(self);
    try {
      poller.interrupt.poll(poller.work);
      return 0;
    } catch (...) {
      poller.failure = std::current_exception();
      return PCRE2_ERROR_CALLOUT;
    }
  }

  Interrupt& interrupt;
  std::uint64_t work;
  std::exception_ptr failure;
};

}  // namespace

// A match first runs with no callouts, and with so few steps that it is sure to be quick. If those are not enough, it
// starts again with callouts.
struct CompiledRegex::Impl {
  Impl(Code code, std::string_view pattern, std::uint32_t flags)
      : plain(std::move(code)), pattern(pattern), flags(flags) {
    std::uint32_t all_options = 0;
    pcre2_pattern_info(plain.code(), PCRE2_INFO_ALLOPTIONS, &all_options);
    is_anchored = (all_options & PCRE2_ANCHORED) != 0;
  }

  // Returns whether the subject matched. Text that is not UTF-8 matches nothing.
  bool match(const RegexSearch& search, Interrupt& interrupt) const {
    // PCRE2 counts steps afresh at each starting position, and one step may read all of the subject or the pattern.
    const std::size_t size = search.subject.size();
    const int start_bits = is_anchored ? 0 : bits_of(size - search.offset);
    const int step_bits = std::min(quick_work_bits - start_bits - bits_of(size + pattern.size()), max_quick_step_bits);
    interrupt.poll(1 + size / bytes_per_poll);
    int result = PCRE2_ERROR_MATCHLIMIT;
    if (step_bits >= min_quick_step_bits) result = plain.run(search, quick_context(step_bits));
    if (result == PCRE2_ERROR_MATCHLIMIT) result = run_interruptibly(search, interrupt);

    if (result >= 0) return true;
    if (result == PCRE2_ERROR_NOMATCH || (result <= PCRE2_ERROR_UTF8_ERR1 && result >= PCRE2_ERROR_UTF8_ERR21)) {
      return false;
    }
    fail(ErrorCode::RegexMatchFailed, "a regular expression could not finish: {}", error_text(result));
  }

  int run_interruptibly(const RegexSearch& search, Interrupt& interrupt) const {
    std::call_once(interruptible_once, [this] { interruptible.emplace(compile_with_callouts(pattern, flags)); });
    // Between two callouts the match may have read the whole subject.
    Poller poller{.interrupt = interrupt, .work = 1 + search.subject.size() / bytes_per_callout_poll};
    const MatchContext context = make_context(max_match_steps);
    pcre2_set_callout(context.get(), Poller::on_callout, &poller);
    const int result = interruptible->run(search, context.get());
    if (poller.failure) std::rethrow_exception(poller.failure);
    return result;
  }

  const Program plain;
  const std::string pattern;
  const std::uint32_t flags;
  bool is_anchored = false;
  mutable std::optional<Program> interruptible;
  mutable std::once_flag interruptible_once;
};

CompiledRegex::CompiledRegex(std::string_view pattern, std::string_view options, ErrorCode if_invalid) {
  if (pattern.size() > max_pattern_size) {
    fail(if_invalid, "a regular expression may have at most {} bytes", max_pattern_size);
  }
  CompileError error;
  const std::uint32_t flags = parse_options(options);
  Code code = compile(pattern, flags, error);
  if (!code) fail(if_invalid, "invalid regular expression, at byte {}: {}", error.offset, error_text(error.code));
  impl_ = std::make_shared<Impl>(std::move(code), pattern, flags);
}

bool CompiledRegex::matches(std::string_view subject, Interrupt& interrupt) const {
  thread_local const MatchData data(not_null(pcre2_match_data_create(1, nullptr)));
  return impl_->match({.subject = subject, .offset = 0, .data = data.get()}, interrupt);
}

std::optional<CompiledRegex::Captures> CompiledRegex::find(std::string_view subject, Interrupt& interrupt,
                                                           std::size_t offset) const {
  while (offset > 0 && offset < subject.size() && (subject[offset] & 0xC0) == 0x80) {
    ++offset;  // \C may end a match inside a character.
  }
  const MatchData data(not_null(pcre2_match_data_create_from_pattern(impl_->plain.code(), nullptr)));
  if (!impl_->match({.subject = subject, .offset = offset, .data = data.get()}, interrupt)) return std::nullopt;
  const PCRE2_SIZE* bounds = pcre2_get_ovector_pointer(data.get());
  Captures captures(pcre2_get_ovector_count(data.get()));
  for (auto& capture : captures) {
    if (bounds[0] != PCRE2_UNSET) capture = subject.substr(bounds[0], bounds[1] - bounds[0]);
    bounds += 2;
  }
  return captures;
}

}  // namespace sheaf::query
