#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "engine/bson/value.h"

namespace sheaf::query {

enum class Severity : char { Information = 'I', Warning = 'W', Error = 'E' };

// One line of JSON in the shape of MongoDB's log, without a newline. Whatever the attributes hold, it is short and
// valid and has no control character: a value that cannot be shown as it is becomes a description.
std::string log_line(Severity severity, std::string_view component, std::string_view message,
                     bson::DocumentView attributes = {});

// Receives the lines that log_line() makes, from any thread.
using LogSink = std::function<void(std::string_view line)>;

// Lets a number of lines through in each second. Thread-safe.
class RateLimit {
 public:
  // Returns nothing if the line is to be dropped, and otherwise how many lines were dropped since the last that passed.
  std::optional<std::int64_t> admit(std::int64_t now_ms, std::int64_t lines_per_second);

 private:
  std::mutex mutex_;  // The mutex is a leaf, and guards the other members.
  std::int64_t second_ = 0;
  std::int64_t passed_ = 0;
  std::int64_t dropped_ = 0;
};

// A server's log, which also keeps its latest lines for `getLog`. Thread-safe.
class Log {
 public:
  struct Tail {
    std::int64_t total = 0;  // The number of all lines written so far.
    std::vector<std::string> lines;
  };

  // A quiet log leaves out what is only information.
  explicit Log(LogSink sink, bool is_quiet = false) : sink_(std::move(sink)), is_quiet_(is_quiet) {}

  // Writes a line that clients can cause at will. The rate of such lines is limited, and information never crowds out a
  // problem.
  void write(Severity severity, std::string_view component, std::string_view message,
             bson::DocumentView attributes = {});
  void write_line(std::string_view line);

  Tail tail() const;

 private:
  const LogSink sink_;
  const bool is_quiet_;
  RateLimit information_, warnings_, errors_;
  mutable std::mutex mutex_;  // The mutex is a leaf, and guards the members below.
  std::deque<std::string> latest_;
  std::int64_t total_ = 0;
};

}  // namespace sheaf::query
