#include <algorithm>
#include <cstdlib>
#include <mutex>

#include "engine/base/fail.h"
#include "query/api/session_state.h"
#include "sheaf/c.h"
#include "sheaf/mapping.h"
#include "sheaf/server.h"

// NOLINTBEGIN(readability-identifier-naming)
struct sheaf_t {
  sheaf::Client client;
};

struct sheaf_session_t {
  const sheaf::Session session;
  std::mutex mutex{};  // Held through every call but cancel.
  std::optional<sheaf::Transaction> transaction{};
};

struct sheaf_error_t {
  sheaf::ErrorCode code;
  std::string message;
  std::string details;
  std::vector<std::string> labels{};
};
// NOLINTEND(readability-identifier-naming)

namespace sheaf {
namespace {

// For when there is no memory for another. Its strings are short enough to need none.
sheaf_error_t out_of_memory{ErrorCode::ExceededMemoryLimit, "out of memory", "{}"};

sheaf_error_t* describe_current_exception() noexcept try {
  try {
    throw;
  } catch (const Error& error) {
    return new sheaf_error_t{error.code(), error.what(), error.details().to_json(), error.labels()};
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    return new sheaf_error_t{ErrorCode::InternalError, error.what(), "{}"};
  }
} catch (...) {
  return &out_of_memory;
}

// Returns what `work` does, or else NULL or 0.
template <class Work>
auto guarded(sheaf_error_t** error, Work work) noexcept -> decltype(work()) {
  if (error != nullptr) *error = nullptr;
  try {
    return work();
  } catch (...) {
    if (error != nullptr) *error = describe_current_exception();
    return {};
  }
}

template <class Object>
Object* required(Object* argument, std::string_view name) {
  if (argument == nullptr) fail(ErrorCode::BadValue, "the argument '{}' is NULL", name);
  return argument;
}

Client open_with(const std::string& path, const Document& given) {
  // A pool's thread says nothing about who will end a transaction.
  OpenOptions options{.detect_deadlocks = false};
  bool allows_attach = false;
  for (const auto& [name, value] : given) {
    const auto read = [&name = name, &value = value]<class Option>(std::string_view wanted, Option& option) {
      const detail::Path root;
      if (name == wanted) option = detail::read_value<Option>(value, {&root, name});
      return name == wanted;
    };
    if (!read("sync", options.sync) && !read("readOnly", options.read_only) && !read("mustExist", options.must_exist) &&
        !read("allowAttach", allows_attach) && !read("cacheBytes", options.cache_bytes) &&
        !read("temporaryDirectory", options.temporary_directory)) {
      fail(ErrorCode::InvalidOptions, "sheaf_open has no option '{}'", name);
    }
  }
  Client client = path == ":memory:" ? open_in_memory(options) : open(path, options);
  if (allows_attach) allow_attach(client);
  return client;
}

Document run_checked(const Database& database, Scope scope, const Document& command) {
  Document reply = database.run_command(scope, command);
  try {
    detail::check_written(reply);
  } catch (const Error& error) {
    throw Error(error.code(), error.what(), std::string(error.details().with("reply", reply).bson()));
  }
  return reply;
}

// `database` holds a copy of the client, so sheaf_close() may free the handle while the command runs.
Document run_in(const Database& database, sheaf_session_t* session, const Document& command) {
  if (session == nullptr) return run_checked(database, Scope::none(), command);
  const std::lock_guard lock(session->mutex);
  return run_checked(database, session->session, command);
}

// The copy ends with a zero byte.
template <class Byte>
Byte* copy_for_caller(std::string_view bytes) {
  auto* copy = static_cast<Byte*>(std::malloc(bytes.size() + 1));
  if (copy == nullptr) fail(ErrorCode::CommitOutcomeUnknown, "the command ran, and there is no memory for its reply");
  *std::ranges::copy(bytes, copy).out = 0;
  return copy;
}

}  // namespace
}  // namespace sheaf

using sheaf::Document;
using sheaf::guarded;
using sheaf::required;

sheaf_t* sheaf_open(const char* path, const char* options, sheaf_error_t** error) {
  return guarded(error, [&] {
    return new sheaf_t{
        sheaf::open_with(required(path, "path"), options != nullptr ? Document::from_json(options) : Document())};
  });
}

int sheaf_close(sheaf_t* store, sheaf_error_t** error) {
  return guarded(error, [&] {
    if (const std::unique_ptr<sheaf_t> owned(store); owned) owned->client.close();
    return 1;
  });
}

char* sheaf_run_json(sheaf_t* store, sheaf_session_t* session, const char* database, const char* command,
                     sheaf_error_t** error) {
  return guarded(error, [&] {
    const sheaf::Database target = required(store, "store")->client[required(database, "database")];
    return sheaf::copy_for_caller<char>(
        sheaf::run_in(target, session, Document::from_json(required(command, "command"))).to_json());
  });
}

uint8_t* sheaf_run_bson(sheaf_t* store, sheaf_session_t* session, const char* database, const uint8_t* command,
                        size_t command_size, size_t* reply_size, sheaf_error_t** error) {
  return guarded(error, [&] {
    const sheaf::Database target = required(store, "store")->client[required(database, "database")];
    const std::string_view bytes(reinterpret_cast<const char*>(required(command, "command")), command_size);
    const Document reply = sheaf::run_in(target, session, Document::from_bson(bytes));
    if (reply_size != nullptr) *reply_size = reply.bson().size();
    return sheaf::copy_for_caller<uint8_t>(reply.bson());
  });
}

sheaf_session_t* sheaf_session_start(sheaf_t* store, sheaf_error_t** error) {
  return guarded(error, [&] { return new sheaf_session_t{required(store, "store")->client.start_session()}; });
}

void sheaf_session_end(sheaf_session_t* session) { delete session; }

int sheaf_transaction_begin(sheaf_session_t* session, int is_serializable, sheaf_error_t** error) {
  return guarded(error, [&] {
    const std::lock_guard lock(required(session, "session")->mutex);
    session->transaction = session->session.begin_transaction(
        {.isolation = is_serializable != 0 ? sheaf::Isolation::Serializable : sheaf::Isolation::Snapshot});
    return 1;
  });
}

int sheaf_transaction_commit(sheaf_session_t* session, sheaf_error_t** error) {
  return guarded(error, [&] {
    const std::lock_guard lock(required(session, "session")->mutex);
    if (!session->transaction) sheaf::fail(sheaf::ErrorCode::NoSuchTransaction, "the session has begun no transaction");
    session->transaction->commit();
    return 1;
  });
}

void sheaf_transaction_abort(sheaf_session_t* session) {
  if (session == nullptr) return;
  const std::lock_guard lock(session->mutex);
  session->transaction.reset();
}

int sheaf_session_cancel(sheaf_session_t* session, sheaf_error_t** error) {
  return guarded(error, [&] {
    required(session, "session")->session.cancel();
    return 1;
  });
}

int32_t sheaf_error_code(const sheaf_error_t* error) {
  return error != nullptr ? static_cast<int32_t>(error->code) : 0;
}
const char* sheaf_error_message(const sheaf_error_t* error) { return error != nullptr ? error->message.c_str() : ""; }
const char* sheaf_error_details(const sheaf_error_t* error) { return error != nullptr ? error->details.c_str() : "{}"; }

int sheaf_error_has_label(const sheaf_error_t* error, const char* label) {
  return error != nullptr && label != nullptr && std::ranges::count(error->labels, std::string_view(label)) > 0 ? 1 : 0;
}

void sheaf_error_free(sheaf_error_t* error) {
  if (error != &sheaf::out_of_memory) delete error;
}

void sheaf_free(void* reply) { std::free(reply); }
