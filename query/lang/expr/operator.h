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

// The most that one computed array, set or list of accumulated values may take.
inline constexpr std::size_t max_value_memory = 100 * 1024 * 1024;

// In the order of the operator's parameters. An optional one that was not given is null.
using Operands = std::vector<ExpressionPtr>;

struct Parameter {
  std::string_view name;
  int if_absent = 0;  // An error code, or 0 if the parameter is optional.
};

// The form of an operator's argument: a list of operands, or a document of named ones.
struct Syntax {
  std::size_t least = 0;
  std::size_t most = SIZE_MAX;
  std::span<const Parameter> parameters;
  int if_malformed = 0;  // The error code for a list of the wrong length, or for no document.
  int if_unknown = 0;    // And for a name that is no parameter.
};

constexpr Syntax exactly(std::size_t count) { return {.least = count, .most = count, .if_malformed = 16020}; }
constexpr Syntax between(std::size_t least, std::size_t most, int if_malformed = 28667) {
  return {.least = least, .most = most, .if_malformed = if_malformed};
}
constexpr Syntax named(std::span<const Parameter> parameters, int if_malformed, int if_unknown) {
  return {.parameters = parameters, .if_malformed = if_malformed, .if_unknown = if_unknown};
}
inline constexpr Syntax any_count;

// What is computed while compiling. Results show it: it decides which errors surface, and which of two equals is kept.
enum class Folding : std::uint8_t {
  Never,
  Whole,        // The call, if all its operands are constants.
  Associative,  // Also each run of constant operands.
  Commutative,  // Also all constant operands together, which then come last.
};

class Call;

struct Operator {
  std::string_view name;
  Value (*evaluate)(const Call&);
  Syntax syntax = exactly(1);
  Folding folding = Folding::Whole;
  // Replaces parse_operands(), for an operator with a grammar of its own.
  Operands (*parse)(const Operator&, ValueView argument, Scope&) = nullptr;
  // Checks constant operands, or turns them into something faster for Call::prepared().
  std::any (*prepare)(const Operator&, const Operands&, const Scope&) = nullptr;
};

// One use of an operator in a compiled expression.
struct CallSite {
  const Operator& op;
  Operands operands;
  std::size_t first_slot;  // Of the variables that the operator binds.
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

  // An operator's work grows with its operands, so this is also where time limits are noticed.
  Value operator[](std::size_t position) const {
    Value value = site_.operands[position]->evaluate(root_, environment_);
    poll(1 + value.bytes().size() / bytes_per_step);
    return value;
  }

  Value operand_or(std::size_t position, const Value& fallback) const {
    return has(position) ? (*this)[position] : fallback;
  }

  // The operand, if it is nullish or of the given type. Otherwise throws `code`.
  Value nullish_or(Type type, std::size_t position, int code) const {
    Value value = (*this)[position];
    if (!value.is_nullish()) require(type, value, code);
    return value;
  }

  void require(Type type, ValueView operand, int code) const {
    if (operand.type() != type) refuse_type(type, operand, code);
  }

  // An operand that may be a position in a string or an array, or `fallback` if it was not given.
  std::size_t position_or(std::size_t position, std::size_t fallback) const;

  template <class Prepared>
  const Prepared* prepared() const {
    return std::any_cast<Prepared>(&site_.prepared);
  }

  const bson::Collator* collator() const { return environment_.collator; }
  Interrupt& interrupt() const { return *environment_.interrupt; }
  void poll(std::uint64_t work = 1) const { environment_.interrupt->poll(work); }
  int compare(ValueView left, ValueView right) const;  // By the collation. It polls, so a sort can be stopped.
  void bind(std::size_t variable, Value value) const {
    environment_.bind(site_.first_slot + variable, std::move(value));
  }

  // Throws "<operator> needs <expected>, not <actual>".
  [[noreturn]] void refuse(ErrorCode code, std::string_view expected, ValueView actual) const;
  [[noreturn]] void refuse(int code, std::string_view expected, ValueView actual) const {
    refuse(ErrorCode{code}, expected, actual);
  }

 private:
  static constexpr std::size_t bytes_per_step = 64;

  [[noreturn]] void refuse_type(Type type, ValueView actual, int code) const;

  const CallSite& site_;
  bson::DocumentView root_;
  Environment& environment_;
};

// Compiles {name: argument}.
ExpressionPtr parse_call(std::string_view name, ValueView argument, Scope& scope);
ExpressionPtr make_call(const Operator& op, Operands operands, Scope& scope);

// Reads an argument as the operator's Syntax says.
Operands parse_operands(const Operator& op, ValueView argument, Scope& scope);
Operands parse_list(ValueView list_or_one, Scope& scope);
// The fields of a document in the order of the parameters, not yet compiled. An absent one is missing.
std::vector<ValueView> match_parameters(std::string_view name, const Syntax& syntax, ValueView argument);
// Null for a missing specification.
ExpressionPtr parse_optional(ValueView specification, Scope& scope);

// The operand's value if it is given and constant, and otherwise null.
inline const Value* constant_of(const ExpressionPtr& operand) { return operand ? operand->constant() : nullptr; }

bool are_constant(const Operands& operands);  // All that are given.

// A number of any type whose value is a whole number in range.
std::optional<std::int32_t> exact_int32(ValueView value);

inline ValueView null_if_missing(ValueView value) { return value.is_missing() ? bson::null : value; }

// A computed string must be shorter than the largest document.
void check_string_size(std::size_t size);
Value string_of(std::string_view text);

Value array_of(std::span<const ValueView> elements);

// Finishes a container that may be deeper than the values put in it. Throws Overflow before repeated wrapping can make
// a value too deep for the recursive code that reads it.
Value finish_nested(Builder& builder);

// The tables, each in the file of its family.
std::span<const Operator> logic_operators();
std::span<const Operator> binding_operators();
std::span<const Operator> accumulator_operators();
std::span<const Operator> arithmetic_operators();
std::span<const Operator> math_operators();
std::span<const Operator> string_operators();
std::span<const Operator> regex_operators();
std::span<const Operator> array_operators();
std::span<const Operator> set_operators();
std::span<const Operator> object_operators();
std::span<const Operator> conversion_operators();
std::span<const Operator> date_operators();

}  // namespace sheaf::query::expr
