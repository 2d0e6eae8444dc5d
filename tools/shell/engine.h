#pragma once

#include <functional>
#include <list>
#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

struct OpaqueJSContext;
struct OpaqueJSValue;

namespace sheaf::shell {

// A Uint8Array.
struct Bytes {
  std::string content;
};

// What passes between C++ and JavaScript. A document passes as its BSON.
using Datum = std::variant<std::monostate, bool, double, std::string, Bytes, std::vector<std::string>>;

// The arguments of one call from JavaScript. Each accessor throws if the argument has another type.
class HostArguments {
 public:
  explicit HostArguments(std::vector<Datum> values) : values_(std::move(values)) {}

  bool flag(std::size_t position) const { return get<bool>(position); }
  int integer(std::size_t position) const { return static_cast<int>(get<double>(position)); }
  const std::string& text(std::size_t position) const { return get<std::string>(position); }
  const std::string& bytes(std::size_t position) const { return get<Bytes>(position).content; }

 private:
  template <class Type>
  const Type& get(std::size_t position) const {
    const Type* value = position < values_.size() ? std::get_if<Type>(&values_[position]) : nullptr;
    if (value == nullptr) throw std::invalid_argument("argument " + std::to_string(position + 1) + " has a wrong type");
    return *value;
  }

  std::vector<Datum> values_;
};

// JavaScriptCore, with the modules of js/ in it. This class is the only user of its API. Only one thread may use it.
class ScriptEngine {
 public:
  // A C++ function that JavaScript can call. What it throws reaches JavaScript as an Error, which for a sheaf::Error
  // has `code`, `codeName` and `details`.
  using HostFunction = std::function<Datum(const HostArguments&)>;

  ScriptEngine();
  ScriptEngine(const ScriptEngine&) = delete;
  ScriptEngine& operator=(const ScriptEngine&) = delete;
  ~ScriptEngine();

  // Makes the function available to the modules as `host.NAME`.
  void define(const std::string& name, HostFunction function);

  // Loads js/main.js, after the last define().
  void start();

  // Calls a function that js/main.js exports. Throws std::runtime_error if that throws or is stopped.
  Datum call(const std::string& name, const std::vector<Datum>& arguments = {});

  // From now on running JavaScript asks `should_stop` ten times a second, and is stopped where no catch block can see
  // it.
  void stop_when(std::function<bool()> should_stop);
  // Call this once `should_stop` returns false again, before the next call().
  void forget_stop();

 private:
  OpaqueJSContext* context_;
  OpaqueJSValue* host_;
  OpaqueJSValue* exports_ = nullptr;
  std::list<HostFunction> functions_;  // JavaScript's function objects point at these.
  std::function<bool()> should_stop_;
};

}  // namespace sheaf::shell
