#pragma once

#include <optional>
#include <string>

#include "tests/support/documents.h"
#include "tests/support/temporary_directory.h"
#include "txn/transaction.h"

namespace sheaf::test {

using txn::Transaction;

inline constexpr auto multi_statement = Transaction::Kind::MultiStatement;

// The keys of these tests start with 'd', as documents' keys do, and so keep clear of the engine's own.
struct TemporaryEngine {
  explicit TemporaryEngine(const txn::EngineOptions& options = {}) { engine.emplace(directory.path(), options); }

  void reopen() {
    engine.reset();
    engine.emplace(directory.path());
  }

  static void put(Transaction& transaction, const std::string& key, const std::optional<std::string>& value) {
    transaction.claim(key);
    transaction.write_claimed(key, value ? share(*value) : nullptr);
  }

  void commit_put(const std::string& key, const std::optional<std::string>& value) {
    txn::run_plain(*engine, interrupt, [&](Transaction& transaction) { put(transaction, key, value); });
  }

  static std::string get(Transaction& transaction, const std::string& key) {
    const SharedBytes value = transaction.get(key);
    return value ? *value : "(none)";
  }

  std::string latest(const std::string& key) {
    Transaction reader(*engine);
    return get(reader, key);
  }

  // As "key=value key=value ".
  static std::string listing(txn::Scan scan) {
    std::string text;
    while (scan.next()) text.append(scan.key()).append("=").append(scan.value()).append(" ");
    return text;
  }

  TemporaryDirectory directory;
  std::optional<txn::Engine> engine;
  Interrupt interrupt;
};

}  // namespace sheaf::test
