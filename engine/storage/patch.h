#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace rocksdb {
class MergeOperator;
}

// A patch turns one value into the next, so that a small change to a large value is a small write. It is
//
//   head (4)  tail (4)  { offset (4)  size (4)  bytes }...
//
// The new value is the old one with all but its last `tail` bytes cut, or padded with zeros, to `head` bytes, and with
// the runs laid over that. So one insertion or removal costs little, whatever lengths it changes before it.
namespace sheaf::storage {

// Nothing unless it is much smaller than `after`.
std::optional<std::string> make_patch(std::string_view before, std::string_view after);

bool apply_patch(std::string_view patch, std::string& value);  // False if it does not fit the value.

std::shared_ptr<rocksdb::MergeOperator> patch_operator();

}  // namespace sheaf::storage
