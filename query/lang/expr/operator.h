#pragma once

#include <any>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "engine/base/fail.h"
#include "engine/bson/builder.h"
#include "query/lang/expr/expression.h"

// How expression operators are written: each is a function of a Call, and a row in its family's table.
namespace sheaf::query::expr {

using bson::Builder;
using bson::Type;
using bson::Value;
using bson::ValueView;

// The most memory that one computed array, set or list of accumulated values may take.
inline constexpr std::size_t max_value_memory = 100 * 1024 * 1024;

// The operands of a call, in the order of the operator's parameters. An optional one that was not given is null.
using Operands = std::vector<ExpressionPtr>;

// Stands in the place of an error code where the case is allowed, or cannot arise.
inline constexpr ErrorCode no_error{};

struct Parameter {
  std::string_view name;
  ErrorCode if_absent = no_error;  // The error for leaving the parameter out. An optional parameter has none.
};

// The form of an operator's argument: a list of operands, or a document of named ones.
struct Syntax {
  std::size_t least = 0;
  std::size_t most = SIZE_MAX;
  std::span<const Parameter> parameters;
  ErrorCode if_malformed = no_error;  // The error for a list of the wrong length, or for a missing document.
  ErrorCode if_unknown = no_error;    // The error for a name that is not one of the parameters.
};

constexpr Syntax exactly(std::size_t count) {
  return {.least = count, .most = count, .if_malformed = ErrorCode::WrongOperandCount};
}
constexpr Syntax between(std::size_t least, std::size_t most,
                         ErrorCode if_malformed = ErrorCode::OperandCountOutOfRange) {
  return {.least = least, .most = most, .if_malformed = if_malformed};
}
constexpr Syntax named(std::span<const Parameter> parameters, ErrorCode if_malformed, ErrorCode if_unknown) {
  return {.parameters = parameters, .if_malformed = if_malformed, .if_unknown = if_unknown};
}
inline constexpr Syntax any_count;

// Which parts of a call are computed while compiling. Results show the choice: it decides which errors surface, and
// which of two equal values is kept.
enum class Folding : std::uint8_t {
  Never,
  Whole,        // The call is computed if all its operands are constants.
  Associative,  // Each run of constant operands is computed too.
  Commutative,  // All constant operands are computed together too, and then come last.
};

class Call;

struct OperatorSpec {
  std::string_view name;
  Value (*evaluate)(const Call&);
  Syntax syntax = exactly(1);
  Folding folding = Folding::Whole;
  // Replaces parse_operands(), for an operator with a grammar of its own.
  Operands (*parse)(const OperatorSpec&, ValueView argument, CompileScope&) = nullptr;
  // Checks constant operands, or turns them into something faster for Call::prepared().
  std::any (*prepare)(const OperatorSpec&, const Operands&, const CompileScope&) = nullptr;
};

// One use of an operator in a compiled expression.
struct CallSite {
  const OperatorSpec& op;
  Operands operands;
  std::size_t first_slot;  // The first slot of the variables that the operator binds.
  std::any prepared;
};

// An operator's view of one evaluation. An operand is evaluated when it is asked for, and again if asked for again.
class Call {
 public:
  Call(const CallSite& site, bson::DocumentView root, Environment& environment)
      : site_(site), root_(root), environment_(environment) {}

  std::string_view name() const { return site_.op.name; }
  std::size_t size() const { return site_.operands.size(); }
  bool has(std::size_t position) const { return position < size() && site_.operands[position] != nullptr; }

  // Evaluates an operand. An operator's work grows with its operands, so this is also where time limits are noticed.
  Value operator[](std::size_t position) const {
    Value value = site_.operands[position]->evaluate(root_, environment_);
    poll(1 + value.bytes().size() / bytes_per_step);
    return value;
  }

  Value operand_or(std::size_t position, const Value& fallback) const {
    return has(position) ? (*this)[position] : fallback;
  }

  // Evaluates an operand, and throws `code` unless it is nullish or of the given type.
  Value nullish_or(Type type, std::size_t position, ErrorCode code) const {
    Value value = (*this)[position];
    if (!value.is_nullish()) require(type, value, code);
    return value;
  }

  void require(Type type, ValueView operand, ErrorCode code) const {
    if (operand.type() != type) refuse_type(type, operand, code);
  }

  // Evaluates an operand that must be a position in a string or an array. Returns `fallback` if it was not given.
  std::size_t position_or(std::size_t position, std::size_t fallback) const;

  template <class Prepared>
  const Prepared* prepared() const {
    return std::any_cast<Prepared>(&site_.prepared);
  }

  const bson::Collator* collator() const { return environment_.collator; }
  ArrayOffsets& array_offsets() const { return environment_.array_offsets; }
  Interrupt& interrupt() const { return *environment_.interrupt; }
  void poll(std::uint64_t work = 1) const { environment_.interrupt->poll(work); }
  // Compares by the collation. It polls the interrupt, so a sort can be stopped.
  int compare(ValueView left, ValueView right) const;
  void bind(std::size_t variable, Value value) const {
    environment_.bind(site_.first_slot + variable, std::move(value));
  }

  // Throws "<operator> needs <expected>, not <actual>".
  [[noreturn]] void refuse(ErrorCode code, std::string_view expected, ValueView actual) const;

 private:
  static constexpr std::size_t bytes_per_step = 64;

  [[noreturn]] void refuse_type(Type type, ValueView actual, ErrorCode code) const;

  const CallSite& site_;
  bson::DocumentView root_;
  Environment& environment_;
};

// The names, for messages, of the two operators that build an array or a document from what is written in it.
inline constexpr std::string_view array_literal_name = "an array";
inline constexpr std::string_view document_literal_name = "a document";

// Compiles {name: argument}.
ExpressionPtr parse_call(std::string_view name, ValueView argument, CompileScope& scope);
ExpressionPtr parse_meta(ValueView argument, CompileScope& scope);
ExpressionPtr make_call(const OperatorSpec& op, Operands operands, CompileScope& scope);

// Reads an argument as the operator's Syntax says.
Operands parse_operands(const OperatorSpec& op, ValueView argument, CompileScope& scope);
Operands parse_list(ValueView list_or_one, CompileScope& scope);
// Returns the fields of `argument` in the order of the parameters, not yet compiled. An absent one is a missing value.
std::vector<ValueView> match_parameters(std::string_view name, const Syntax& syntax, ValueView argument);
// Compiles an optional operand. Returns null if `specification` is missing.
ExpressionPtr parse_optional(ValueView specification, CompileScope& scope);

// The operand's value if it is given and constant, and otherwise null.
inline const Value* constant_of(const ExpressionPtr& operand) { return operand ? operand->constant() : nullptr; }

bool are_constant(const Operands& operands);  // Whether all the operands that are given are constants.

// Returns the value if it is a number of any type that is whole and fits into 32 bits.
std::optional<std::int32_t> exact_int32(ValueView value);

inline ValueView null_if_missing(ValueView value) { return value.is_missing() ? bson::null : value; }

// Throws unless a computed string of this size is shorter than the largest document.
void check_string_size(std::size_t size);
Value string_of(std::string_view text);

Value array_of(std::span<const ValueView> elements);

// Finishes a container that may be deeper than the values put in it. Throws Overflow before repeated wrapping can make
// a value too deep for the recursive code that reads it.
Value finish_nested(Builder& builder);

// The tables of operators. Each is in the source file of its family.
std::span<const OperatorSpec> logic_operators();
std::span<const OperatorSpec> binding_operators();
std::span<const OperatorSpec> accumulator_operators();
std::span<const OperatorSpec> arithmetic_operators();
std::span<const OperatorSpec> math_operators();
std::span<const OperatorSpec> string_operators();
std::span<const OperatorSpec> regex_operators();
std::span<const OperatorSpec> array_operators();
std::span<const OperatorSpec> set_operators();
std::span<const OperatorSpec> object_operators();
std::span<const OperatorSpec> conversion_operators();
std::span<const OperatorSpec> date_operators();

}  // namespace sheaf::query::expr
