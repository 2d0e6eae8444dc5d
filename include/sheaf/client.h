#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "sheaf/collection.h"
#include "sheaf/contention.h"

namespace sheaf {

class Client;

namespace detail {
class Backend;
}

/// A handle to a named group of collections. Cheap to copy, safe to share between threads, and keeps its store open.
/// As with a Collection, a call's first argument may be left out.
class Database {
 public:
  const std::string& name() const;
  Client client() const;

  /// Only makes a handle, and reads nothing.
  Collection operator[](std::string_view collection_name) const;

  /// A write creates an ordinary collection by itself, so this is for one with options. It does nothing if the
  /// collection exists with those options, and throws NamespaceExists if it has others.
  Collection create_collection(Scope scope, std::string_view collection_name, const CreateOptions& options = {}) const;
  Collection create_collection(std::string_view collection_name, const CreateOptions& options = {}) const {
    return create_collection(Scope::none(), collection_name, options);
  }

  /// Runs any command and returns its reply. Throws if that has `ok: 0`, but leaves `writeErrors` to the caller.
  Document run_command(Scope scope, const Document& command) const;
  Document run_command(const Document& command) const { return run_command(Scope::none(), command); }

  /// The same for a command that opens a cursor.
  Cursor run_cursor_command(Scope scope, const Document& command) const;
  Cursor run_cursor_command(const Document& command) const { return run_cursor_command(Scope::none(), command); }

  /// In alphabetical order, with views.
  [[nodiscard]] std::vector<std::string> list_collection_names(Scope scope = Scope::none()) const;
  void drop(Scope scope = Scope::none()) const;

  /// As Collection's, for all its collections.
  [[nodiscard]] ChangeStream watch(const Array& pipeline = {}, const WatchOptions& options = {}) const;

 private:
  friend class Client;
  friend class Collection;

  explicit Database(std::shared_ptr<const detail::Target> target) : target_(std::move(target)) {}

  std::shared_ptr<const detail::Target> target_;
};

/// A handle to a store. Cheap to copy and safe to share between threads. The store closes with close(), or when the
/// last of its clients, databases, collections, sessions, transactions, cursors and servers is destroyed.
class Client {
 public:
  /// Only makes a handle, and reads nothing.
  Database operator[](std::string_view database_name) const;

  /// In alphabetical order.
  [[nodiscard]] std::vector<std::string> list_database_names(Scope scope = Scope::none()) const;

  /// As Collection's, for all databases.
  [[nodiscard]] ChangeStream watch(const Array& pipeline = {}, const WatchOptions& options = {}) const;

  /// Copies the store as it is at one moment, while it goes on serving. The copy opens as any store does. `directory`
  /// must be missing or empty. Through sheafd it takes the role root, and a connection from the server's own machine.
  void backup(const std::string& directory) const;

  /// Gives back the disk space of everything that was deleted or overwritten, and returns how many bytes that was.
  /// Sheaf does so by itself for large amounts. Reads and writes go on meanwhile. MongoDB does not have it.
  std::int64_t compact() const;

  /// With up to `hot_spots` of the 256 that are kept. MongoDB does not have it.
  [[nodiscard]] ContentionReport contention(std::int32_t hot_spots = 10) const;

  /// Stops the running calls with InterruptedAtShutdown, aborts the open transactions, syncs, and frees the directory.
  /// Calls through any handle then throw IllegalOperation. It throws if a commit could not be made durable, and the
  /// store is closed all the same. Calling it again does nothing. Do not call it from one of OpenOptions' callbacks.
  void close() const;

  [[nodiscard]] Session start_session() const;

  /// As Session's, in a session of their own.
  [[nodiscard]] Transaction begin_transaction(const TransactionOptions& options = {}) const {
    return start_session().begin_transaction(options);
  }
  template <class Work>
  auto with_transaction(Work&& work, const TransactionOptions& options = {}) const {
    return start_session().with_transaction(std::forward<Work>(work), options);
  }

 private:
  friend struct detail::Access;

  explicit Client(std::shared_ptr<detail::Backend> backend) : backend_(std::move(backend)) {}

  std::shared_ptr<detail::Backend> backend_;
};

struct OpenOptions {
  /// Whether a write returns only once the disk has it. If not, it survives the process at once, and a power cut after
  /// at most 100 ms.
  bool sync = true;
  /// The memory of the caches. Sorts, groups and joins share half as much again, and the write buffers take up to as
  /// much as that.
  std::size_t cache_bytes = std::size_t{256} << 20;
  /// Told of a failure in background work, such as expiring documents. Called on a thread of Sheaf's. It must not
  /// throw, or hold a handle to the store.
  std::function<void(std::string_view message)> on_background_error{};
  /// How long a transaction queues for a document that stays in one hand, before it fails with WriteConflict. 0 fails
  /// at once, as MongoDB does.
  std::int32_t conflict_wait_ms = 100;
  /// What Isolation::Default stands for.
  bool serializable = false;
  /// Given a line of JSON for a call that met a conflict, failed a guard, took `slow_ms` or more, or stored a document
  /// that a validator warns of, up to 100 times a second. Called on that call's thread. It must not throw, or use the
  /// store.
  std::function<void(std::string_view line)> on_contention{};
  std::int32_t slow_ms = 100;
  /// How much history change streams can resume from, once a stream has turned the log on.
  std::int64_t change_log_bytes = std::int64_t{1} << 30;
  /// Throws InvalidPath instead of creating a store.
  bool must_exist = false;
  /// Changes no byte of the directory, which must exist and may be on read-only media. Writes throw IllegalOperation.
  /// Any number may have it open so, and no writer meanwhile.
  bool read_only = false;
  /// Where a sort, group or join that outgrows the working memory keeps its nameless file. By default that is the
  /// store's directory, and for a read-only store the system's temporary one. A store in memory keeps it in memory.
  std::string temporary_directory{};
  /// Whether a call that would wait for a transaction of its own thread throws WouldDeadlock. Turn it off if tasks
  /// share threads, as coroutines and pools do: another task may well end that transaction.
  bool detect_deadlocks = true;
};

/// Opens the store in a directory, and creates it if that is missing or empty. Throws DBPathInUse while it is open
/// elsewhere, in this process too (see sheaf::attach), UnsupportedFormat if the directory holds something else, and
/// StoreDamaged rather than lose a commit that was synced.
///
/// The store belongs to this process. In a child of fork(), its handles throw IllegalOperation, and may be destroyed.
[[nodiscard]] Client open(const std::string& path, const OpenOptions& options = {});

/// A new, empty store that is gone once it closes. It writes no file, unless it is given a `temporary_directory`.
[[nodiscard]] Client open_in_memory(const OpenOptions& options = {});

/// For a store that throws StoreDamaged, and has no backup. Makes a new store in `new_path`, which must be missing or
/// empty, of all that can still be read, except the change log. Returns a sentence for each loss. `damaged_path` must
/// not be open, and is left as it is.
[[nodiscard]] std::vector<std::string> salvage(const std::string& damaged_path, const std::string& new_path);

}  // namespace sheaf
