#include "tools/shell/engine.h"

#include <JavaScriptCore/JavaScript.h>

#include <algorithm>
#include <array>
#include <span>

#include "sheaf/error.h"
#include "tools/shell/modules.h"
#include "tools/shell/text.h"

// The library exports these, but installs no header for them.
extern "C" {
void JSContextGroupSetExecutionTimeLimit(JSContextGroupRef, double seconds, bool (*stop)(JSContextRef, void*), void*);
void JSGlobalContextSetUnhandledRejectionCallback(JSGlobalContextRef, JSObjectRef, JSValueRef* exception);
void JSLock(JSContextRef);
void JSUnlock(JSContextRef);
}

namespace JSC {
class VM {  // What a JSContextGroupRef points at.
 public:
  void drainMicrotasks();
};
}  // namespace JSC

namespace sheaf::shell {
namespace {

class String {
 public:
  explicit String(JSStringRef owned) : string_(owned) {}
  explicit String(std::string_view text) {
    const std::u16string units = to_utf16(text);
    string_ = JSStringCreateWithCharacters(reinterpret_cast<const JSChar*>(units.data()), units.size());
  }
  String(const String&) = delete;
  String& operator=(const String&) = delete;
  ~String() {
    if (string_ != nullptr) JSStringRelease(string_);
  }

  operator JSStringRef() const { return string_; }

 private:
  JSStringRef string_;
};

std::string text_of(JSContextRef context, JSValueRef value) {
  const String string(JSValueToStringCopy(context, value, nullptr));
  if (string == nullptr) throw std::runtime_error("JavaScript was stopped, or gave a value that has no text");
  return to_utf8({reinterpret_cast<const char16_t*>(JSStringGetCharactersPtr(string)), JSStringGetLength(string)});
}

JSObjectRef object_of(JSContextRef context, JSValueRef value) { return JSValueToObject(context, value, nullptr); }

JSValueRef get(JSContextRef context, JSObjectRef object, std::string_view name) {
  return JSObjectGetProperty(context, object, String(name), nullptr);
}

void set(JSContextRef context, JSObjectRef object, std::string_view name, JSValueRef value) {
  JSObjectSetProperty(context, object, String(name), value, kJSPropertyAttributeNone, nullptr);
}

char* bytes_of(JSContextRef context, JSObjectRef array) {
  return static_cast<char*>(JSObjectGetTypedArrayBytesPtr(context, array, nullptr)) +
         JSObjectGetTypedArrayByteOffset(context, array, nullptr);
}

Datum to_datum(JSContextRef context, JSValueRef value) {
  if (JSValueIsString(context, value)) return text_of(context, value);
  if (JSValueIsNumber(context, value)) return JSValueToNumber(context, value, nullptr);
  if (JSValueIsBoolean(context, value)) return JSValueToBoolean(context, value);
  if (!JSValueIsObject(context, value)) return {};
  JSObjectRef object = object_of(context, value);
  if (JSValueGetTypedArrayType(context, value, nullptr) == kJSTypedArrayTypeUint8Array) {
    return Bytes{{bytes_of(context, object), JSObjectGetTypedArrayByteLength(context, object, nullptr)}};
  }
  if (!JSValueIsArray(context, value)) return {};
  std::vector<std::string> texts(JSValueToNumber(context, get(context, object, "length"), nullptr));
  for (unsigned at = 0; at < texts.size(); ++at) {
    texts[at] = text_of(context, JSObjectGetPropertyAtIndex(context, object, at, nullptr));
  }
  return texts;
}

struct ToValue {
  JSValueRef operator()(std::monostate /*nothing*/) const { return JSValueMakeUndefined(context); }
  JSValueRef operator()(bool flag) const { return JSValueMakeBoolean(context, flag); }
  JSValueRef operator()(double number) const { return JSValueMakeNumber(context, number); }
  JSValueRef operator()(const std::string& text) const { return JSValueMakeString(context, String(text)); }
  JSValueRef operator()(const Bytes& bytes) const {
    JSObjectRef array = JSObjectMakeTypedArray(context, kJSTypedArrayTypeUint8Array, bytes.content.size(), nullptr);
    if (array == nullptr) throw std::bad_alloc();
    std::ranges::copy(bytes.content, bytes_of(context, array));
    return array;
  }
  JSValueRef operator()(const std::vector<std::string>& texts) const {
    JSObjectRef array = JSObjectMakeArray(context, 0, nullptr, nullptr);
    for (unsigned at = 0; at < texts.size(); ++at) {
      JSObjectSetPropertyAtIndex(context, array, at, (*this)(texts[at]), nullptr);
    }
    return array;
  }

  JSContextRef context;
};

JSValueRef to_error(JSContextRef context, const std::exception& failure) {
  const ToValue to_value{context};
  JSValueRef message = to_value(std::string(failure.what()));
  JSObjectRef error = JSObjectMakeError(context, 1, &message, nullptr);
  if (error == nullptr) return message;  // Any call fails while the script is being stopped.
  if (const auto* coded = dynamic_cast<const Error*>(&failure)) {
    set(context, error, "code", to_value(static_cast<double>(coded->code())));
    set(context, error, "codeName", to_value(code_name(coded->code())));
    set(context, error, "details", to_value(Bytes{coded->details_bson()}));
  }
  return error;
}

JSValueRef call_host(JSContextRef context, JSObjectRef function, JSObjectRef /*self*/, std::size_t count,
                     const JSValueRef values[], JSValueRef* exception) try {
  std::vector<Datum> arguments;
  for (JSValueRef value : std::span(values, count)) arguments.push_back(to_datum(context, value));
  const auto& target = *static_cast<ScriptEngine::HostFunction*>(JSObjectGetPrivate(function));
  return std::visit(ToValue{context}, target(HostArguments(std::move(arguments))));
} catch (const std::exception& failure) {
  *exception = to_error(context, failure);
  return nullptr;
}

JSClassRef host_function_class() {
  static const JSClassDefinition definition{.className = "HostFunction", .callAsFunction = call_host};
  static JSClassRef created = JSClassCreate(&definition);
  return created;
}

// The functions below take or give JavaScript's own values, so they cannot be HostFunctions.

// host.evaluate(source, fileName, firstLine) runs a script in the global scope, and returns its value.
JSValueRef evaluate(JSContextRef context, JSObjectRef /*function*/, JSObjectRef /*self*/, std::size_t /*count*/,
                    const JSValueRef values[], JSValueRef* exception) {
  return JSEvaluateScript(context, String(JSValueToStringCopy(context, values[0], nullptr)), nullptr,
                          String(JSValueToStringCopy(context, values[1], nullptr)),
                          static_cast<int>(JSValueToNumber(context, values[2], nullptr)), exception);
}

// host.syntaxError(source) returns its SyntaxError, if it has one.
JSValueRef syntax_error(JSContextRef context, JSObjectRef /*function*/, JSObjectRef /*self*/, std::size_t /*count*/,
                        const JSValueRef values[], JSValueRef* /*exception*/) {
  JSValueRef error = JSValueMakeUndefined(context);
  JSCheckScriptSyntax(context, String(JSValueToStringCopy(context, values[0], nullptr)), nullptr, 1, &error);
  return error;
}

// host.onUnhandledRejection(listener)
JSValueRef on_unhandled_rejection(JSContextRef context, JSObjectRef /*function*/, JSObjectRef /*self*/,
                                  std::size_t /*count*/, const JSValueRef values[], JSValueRef* exception) {
  JSGlobalContextSetUnhandledRejectionCallback(JSContextGetGlobalContext(context), object_of(context, values[0]),
                                               exception);
  return JSValueMakeUndefined(context);
}

// The C API runs promises' callbacks only once its outermost call returns. That is too late for
// withTransaction(async ...), which must have committed when the script's next line runs.
void run_microtasks(JSContextRef context) {
  JSLock(context);
  reinterpret_cast<JSC::VM*>(const_cast<OpaqueJSContextGroup*>(JSContextGetGroup(context)))->drainMicrotasks();
  JSUnlock(context);
}

void check(JSContextRef context, JSValueRef exception) {
  if (exception != nullptr) throw std::runtime_error(text_of(context, exception));
}

}  // namespace

ScriptEngine::ScriptEngine()
    : context_(JSGlobalContextCreate(nullptr)), host_(JSObjectMake(context_, nullptr, nullptr)) {
  JSValueProtect(context_, host_);
  for (const auto& [name, callback] : {std::pair{"evaluate", &evaluate}, std::pair{"syntaxError", &syntax_error},
                                       std::pair{"onUnhandledRejection", &on_unhandled_rejection}}) {
    set(context_, host_, name, JSObjectMakeFunctionWithCallback(context_, String(name), callback));
  }
  define("moduleSource", [](const HostArguments& name) { return std::string(module_source(name.text(0))); });
  define("runMicrotasks", [this](const HostArguments& /*none*/) {
    run_microtasks(context_);
    return Datum();
  });
}

ScriptEngine::~ScriptEngine() { JSGlobalContextRelease(context_); }

void ScriptEngine::define(const std::string& name, HostFunction function) {
  HostFunction& kept = functions_.emplace_back(std::move(function));
  set(context_, host_, name, JSObjectMake(context_, host_function_class(), &kept));
}

void ScriptEngine::start() {
  JSValueRef exception = nullptr;
  const String parameter("host");
  JSStringRef parameters[] = {parameter};
  JSObjectRef loader = JSObjectMakeFunction(context_, nullptr, 1, parameters, String(module_source("loader.js")),
                                            String("sheaf:loader.js"), 1, &exception);
  check(context_, exception);
  JSValueRef host = host_;
  JSValueRef exports = JSObjectCallAsFunction(context_, loader, nullptr, 1, &host, &exception);
  check(context_, exception);
  exports_ = object_of(context_, exports);
  JSValueProtect(context_, exports_);
}

Datum ScriptEngine::call(const std::string& name, const std::vector<Datum>& arguments) {
  // The values are on the stack, where the garbage collector finds them.
  std::array<JSValueRef, 4> values{};
  for (std::size_t at = 0; at < arguments.size(); ++at) values.at(at) = std::visit(ToValue{context_}, arguments[at]);
  JSValueRef exception = nullptr;
  JSValueRef result = JSObjectCallAsFunction(context_, object_of(context_, get(context_, exports_, name)), nullptr,
                                             arguments.size(), values.data(), &exception);
  check(context_, exception);
  return to_datum(context_, result);
}

// A stop that was under way when its script ended by itself would hit the next one. This script takes the hit.
void ScriptEngine::forget_stop() {
  JSEvaluateScript(context_, String("for (let i = 0; i < 2; i++);"), nullptr, nullptr, 1, nullptr);
}

void ScriptEngine::stop_when(std::function<bool()> should_stop) {
  should_stop_ = std::move(should_stop);
  const auto ask = [](JSContextRef /*context*/, void* engine) {
    ScriptEngine& self = *static_cast<ScriptEngine*>(engine);
    self.stop_when(self.should_stop_);  // The limit holds once.
    return self.should_stop_();
  };
  JSContextGroupSetExecutionTimeLimit(JSContextGetGroup(context_), 0.1, ask, this);
}

}  // namespace sheaf::shell
