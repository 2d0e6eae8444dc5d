#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "sheaf/document.h"

namespace sheaf::shell {

struct DumpedCollection {
  std::string database;
  std::string name;
  Document metadata{};  // With `options` and `indexes`. A dump may lack it.
};

// Reads what mongodump has written: a folder of databases, the folder of one, or an archive. Any may be gzip.
class DumpReader {
 public:
  // Throws if the path holds no dump. The path "-" is an archive on standard input.
  static std::unique_ptr<DumpReader> open(const std::string& path);
  static bool is_dump(const std::string& path);

  virtual ~DumpReader() = default;

  // Gives each document with the position of its collection. A time series gives its buckets. Throws at any damage.
  using Visit = std::function<void(std::size_t collection, const Document& document)>;
  virtual void read(const Visit& visit) = 0;

  std::vector<DumpedCollection> collections;
  bool has_oplog = false;
};

}  // namespace sheaf::shell
