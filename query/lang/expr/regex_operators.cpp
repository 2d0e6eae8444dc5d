#include "engine/bson/json.h"
#include "query/lang/common/regex.h"
#include "query/lang/expr/operator.h"
#include "query/lang/expr/utf8.h"

namespace sheaf::query::expr {
namespace {

using OptionalRegex = std::optional<CompiledRegex>;  // Empty for a null pattern, which matches no text.

constexpr std::size_t max_matches_size = 64 * 1024 * 1024;
constexpr std::uint64_t work_of_a_match = 16;

OptionalRegex compile(std::string_view name, ValueView regex, ValueView options) {
  if (!regex.is_nullish() && !regex.is_string() && regex.type() != Type::Regex) {
    fail(ErrorCode::RegexPatternWrongType, "{} needs a string or a regular expression as its regex, not {}", name,
         bson::describe(regex));
  }
  if (!options.is_nullish() && !options.is_string()) {
    fail(ErrorCode::RegexOptionsNotString, "{} needs a string as its options, not {}", name, bson::describe(options));
  }
  bson::Regex source = regex.type() == Type::Regex ? regex.as_regex() : bson::Regex{};
  if (regex.is_string()) source.pattern = regex.as_string();
  if (options.is_string()) {
    if (!source.options.empty()) {
      fail(ErrorCode::RegexOptionsGivenTwice, "{} has options both in its regex and beside it", name);
    }
    source.options = options.as_string();
  }
  if (source.pattern.find('\0') != std::string_view::npos) {
    fail(ErrorCode::RegexPatternHasZeroByte, "a regex cannot hold a zero byte");
  }
  if (source.options.find('\0') != std::string_view::npos) {
    fail(ErrorCode::RegexOptionsHaveZeroByte, "options cannot hold a zero byte");
  }
  return regex.is_nullish() ? OptionalRegex()
                            : CompiledRegex(source.pattern, source.options, ErrorCode::RegexInvalidInExpression);
}

std::any compile_if_constant(const OperatorSpec& op, const Operands& operands, const CompileScope&) {
  const Value* regex = constant_of(operands[1]);
  const Value* options = constant_of(operands[2]);
  if (regex == nullptr || (operands[2] && options == nullptr)) return {};
  return compile(op.name, *regex, options != nullptr ? *options : Value());
}

// Runs `search` with the text and the compiled pattern, or with a null one if either is null.
template <Value (*search)(const Call&, const CompiledRegex*, std::string_view)>
Value with_regex(const Call& call) {
  const Value input = call.nullish_or(Type::String, 0, ErrorCode::RegexInputNotString);
  const auto run = [&](const OptionalRegex& regex) {
    call.poll(work_of_a_match);
    return regex && input.is_string() ? search(call, &*regex, input.as_string()) : search(call, nullptr, "");
  };
  if (const auto* prepared = call.prepared<OptionalRegex>()) return run(*prepared);
  const Value regex = call[1];
  return run(compile(call.name(), regex, call.operand_or(2, {})));
}

std::size_t offset_in(std::string_view text, std::string_view part) {
  return static_cast<std::size_t>(part.data() - text.data());
}

void add_match(Builder& out, const CompiledRegex::Captures& captures, std::size_t code_point) {
  out.add("match", *captures[0]).add("idx", static_cast<std::int32_t>(code_point)).open_array("captures");
  for (const auto& capture : std::span(captures).subspan(1)) capture ? out.push(*capture) : out.push(bson::null);
  out.close();
}

Value matches(const Call& call, const CompiledRegex* regex, std::string_view text) {
  return Value(regex != nullptr && regex->matches(text, call.interrupt()));
}

Value find_first(const Call& call, const CompiledRegex* regex, std::string_view text) {
  const std::optional<CompiledRegex::Captures> captures =
      regex != nullptr ? regex->find(text, call.interrupt()) : std::nullopt;
  if (!captures) return Value::null();
  Builder match;
  add_match(match, *captures, count_code_points(text.substr(0, offset_in(text, *captures->front()))));
  return match.finish_value();
}

Value find_all(const Call& call, const CompiledRegex* regex, std::string_view text) {
  Builder found(Type::Array);
  std::size_t offset = 0;
  std::size_t counted = 0;  // The bytes that `code_points` covers.
  std::size_t code_points = 0;
  while (const auto captures = regex != nullptr ? regex->find(text, call.interrupt(), offset) : std::nullopt) {
    call.poll(work_of_a_match);
    const std::string_view match = *captures->front();
    const std::size_t start = std::max(offset_in(text, match), counted);
    code_points += count_code_points(text.substr(counted, start - counted));
    counted = start;
    add_match(found.open_document(), *captures, code_points);
    if (found.close().size() > max_matches_size) {
      fail(ErrorCode::RegexMatchesTooLarge, "the matches of $regexFindAll take more than {} bytes", max_matches_size);
    }
    offset = match.empty() ? skip_code_points(text, start, 1) : start + match.size();
    if (offset >= text.size()) break;
  }
  return found.finish_value();
}

constexpr Parameter parameters[] = {
    {"input", ErrorCode::RegexMissingInput}, {"regex", ErrorCode::RegexMissingPattern}, {"options"}};
constexpr Syntax syntax = named(parameters, ErrorCode::RegexArgumentNotDocument, ErrorCode::RegexUnknownParameter);

constexpr OperatorSpec regex_table[] = {
    {.name = "$regexMatch",
     .evaluate = with_regex<matches>,
     .syntax = syntax,
     .folding = Folding::Never,
     .prepare = compile_if_constant},
    {.name = "$regexFind",
     .evaluate = with_regex<find_first>,
     .syntax = syntax,
     .folding = Folding::Never,
     .prepare = compile_if_constant},
    {.name = "$regexFindAll",
     .evaluate = with_regex<find_all>,
     .syntax = syntax,
     .folding = Folding::Never,
     .prepare = compile_if_constant},
};

}  // namespace

std::span<const OperatorSpec> regex_operators() { return regex_table; }

}  // namespace sheaf::query::expr
