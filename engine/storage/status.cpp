#include "engine/storage/status.h"

#include <rocksdb/status.h>

#include "engine/base/fail.h"

namespace sheaf::storage {
namespace {

ErrorCode code_of(const rocksdb::Status& status) {
  if (status.IsCorruption()) return ErrorCode::StoreDamaged;
  if (status.IsNoSpace()) return ErrorCode::OutOfDiskSpace;
  if (status.IsMemoryLimit()) return ErrorCode::ExceededMemoryLimit;
  return status.IsIOError() ? ErrorCode::FileStreamFailed : ErrorCode::InternalError;
}

}  // namespace

void check(const rocksdb::Status& status, std::string_view action) {
  if (!status.ok()) fail(code_of(status), "the store could not {}: {}", action, status.ToString());
}

}  // namespace sheaf::storage
