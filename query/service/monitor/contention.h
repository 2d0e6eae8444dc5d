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

    std::int64_t conflicts = 0;  // Writes that met another write, whatever came of it.
    std::int64_t aborts = 0;     // The conflicts that a client was told of.
    std::int64_t waits = 0;
    std::int64_t wait_ns = 0;
    std::int64_t failed_guards = 0;
    // The next two counts are kept only in the totals, not for each document.
    std::int64_t serialization_failures = 0;  // These are counted among the aborts too.
    std::int64_t retries_succeeded = 0;
  };

  static constexpr std::size_t max_documents = 256;

  void add(std::string_view subject, const Counts& counts);

  Counts total() const;
  // Adds the totals to `out`, and the field `hottest` with up to `limit` documents.
  void report(std::size_t limit, bson::Builder& out) const;

 private:
  struct HotSpot {
    Counts counts;            // The counts since the subject last entered the table.
    std::int64_t weight = 0;  // The subject's events, plus the weight of the hot spot that it displaced.
  };

  HotSpot& spot_of(std::string_view subject);

  mutable std::mutex mutex_;
  Counts total_;                                       // Guarded by mutex_.
  std::map<std::string, HotSpot, std::less<>> spots_;  // Guarded by mutex_. Keyed by subject.
};

}  // namespace sheaf::query
