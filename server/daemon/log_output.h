#pragma once

#include <string>

namespace sheaf::server {

// Where the log goes: a file, or with an empty path standard error. Thread-safe.
class LogOutput {
 public:
  explicit LogOutput(std::string path);

  // Opens the file again, after it has been moved away. If this throws, the log stays where it was.
  void reopen() const;

  // Moves the file to a name that ends with the time, and then does the same.
  void rotate() const;

  void move_to(std::string path);  // As reopen(), at a new path. No rotation may be under way.

  void write(std::string_view line) const;

 private:
  std::string path_;
  const int descriptor_;
};

}  // namespace sheaf::server
