#pragma once

#include <string>

namespace sheaf::test {

// A new, empty directory that is removed with this object.
class TemporaryDirectory {
 public:
  explicit TemporaryDirectory(const std::string& parent = {});  // By default, in the system's temporary directory.
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory();

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace sheaf::test
