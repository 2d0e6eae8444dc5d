#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <string>

#include "engine/bson/builder.h"

namespace sheaf::query {

// Counts what operations lose to each other, in all and for the hottest documents. Thread-safe. mutex_ is a leaf.
class Contention {
 public:
  struct Counts {
    Counts& operator+=(const Counts& other);
    std::int64_t events() const { return conflicts + waits + failed_guards; }

    std::int64_t conflicts = 0;  // A write met another, whatever came of it.
    std::int64_t aborts = 0;     // The conflicts that a client was told of.
    std::int64_t waits = 0;
    std::int64_t wait_ns = 0;
    std::int64_t failed_guards = 0;
    // These two are kept only in all.
    std::int64_t serialization_failures = 0;  // Among the aborts.
    std::int64_t retries_succeeded = 0;
  };

  static constexpr std::size_t max_documents = 256;

  void add(std::string_view subject, const Counts& counts);

  Counts total() const;
  // Adds the totals, and `hottest` with up to `limit` documents.
  void report(std::size_t limit, bson::Builder& out) const;

 private:
  struct Spot {
    Counts counts;            // Since it last entered the table.
    std::int64_t weight = 0;  // Its events, and the weight of the spot that it displaced.
  };

  Spot& spot_of(std::string_view subject);

  mutable std::mutex mutex_;
  Counts total_;                                    // Guarded by mutex_.
  std::map<std::string, Spot, std::less<>> spots_;  // Guarded by mutex_. By subject.
};

}  // namespace sheaf::query
