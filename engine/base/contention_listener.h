#pragma once

#include <cstdint>
#include <string_view>

namespace sheaf {

// Hears what gets in one operation's way, on that operation's own thread and with no lock held.
// A `subject` names a document for people, and is opaque below the query layer: see query/access/subject.h.
class ContentionListener {
 public:
  enum class Awaited { Key, Lock };

  virtual void on_conflict(std::string_view subject) = 0;
  // A write found its document by a unique key, but the rest of its filter failed.
  virtual void on_failed_guard(std::string_view subject) = 0;
  virtual void on_wait(Awaited awaited, std::string_view name, std::string_view subject) = 0;
  virtual void on_wait_end() = 0;

 protected:
  ~ContentionListener() = default;
};

}  // namespace sheaf
