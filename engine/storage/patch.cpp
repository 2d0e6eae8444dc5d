#include "engine/storage/patch.h"

#include <rocksdb/merge_operator.h>

#include <algorithm>

#include "engine/base/bytes.h"

namespace sheaf::storage {
namespace {

constexpr std::size_t pair_size = 2 * sizeof(std::uint32_t);
constexpr std::size_t least_saving = 4;

// memcmp passes over equal stretches fastest, and shorter ones then narrow a difference down.
constexpr std::size_t long_stretch = 1024;
constexpr std::size_t short_stretch = 32;

std::size_t common_tail(std::string_view left, std::string_view right) {
  const std::size_t most = std::min(left.size(), right.size());
  std::size_t size = 0;
  for (const std::size_t step : {long_stretch, short_stretch, std::size_t{1}}) {
    while (size + step <= most &&
           left.substr(left.size() - size - step, step) == right.substr(right.size() - size - step, step)) {
      size += step;
    }
  }
  return size;
}

bool agree(std::string_view before, std::string_view after, std::size_t at, std::size_t size) {
  return at < before.size() && before.substr(at).starts_with(after.substr(at, size));
}

void append_pair(std::string& patch, std::size_t first, std::size_t second) {
  append_little_endian(patch, static_cast<std::uint32_t>(first));
  append_little_endian(patch, static_cast<std::uint32_t>(second));
}

std::pair<std::size_t, std::size_t> take_pair(std::string_view& patch) {
  const char* at = patch.data();
  patch.remove_prefix(pair_size);
  return {load<std::uint32_t>(at), load<std::uint32_t>(at + sizeof(std::uint32_t))};
}

class PatchOperator final : public rocksdb::MergeOperator {
 public:
  const char* Name() const override { return "SheafPatch"; }

  bool FullMergeV2(const MergeOperationInput& input, MergeOperationOutput* output) const override {
    if (input.existing_value == nullptr) return false;
    output->new_value = input.existing_value->ToStringView();
    return std::ranges::all_of(input.operand_list, [&](const rocksdb::Slice& patch) {
      return apply_patch(patch.ToStringView(), output->new_value);
    });
  }
};

}  // namespace

std::optional<std::string> make_patch(std::string_view before, std::string_view after) {
  const std::size_t most = after.size() / least_saving;
  const std::size_t tail = common_tail(before, after);
  before.remove_suffix(tail);
  after.remove_suffix(tail);
  std::string patch;
  append_pair(patch, after.size(), tail);
  for (std::size_t at = 0; at < after.size();) {
    for (const std::size_t step : {long_stretch, short_stretch}) {
      while (at < after.size() && agree(before, after, at, step)) at += step;
    }
    const std::size_t start = at;
    while (at < after.size() && !agree(before, after, at, short_stretch)) {
      at += short_stretch;
      if (patch.size() + at - start > most) return std::nullopt;
    }
    if (at == start) break;
    const std::string_view run = after.substr(start, at - start);
    append_pair(patch, start, run.size());
    patch += run;
  }
  return patch;
}

bool apply_patch(std::string_view patch, std::string& value) {
  if (patch.size() < pair_size) return false;
  const auto [head, tail] = take_pair(patch);
  if (tail > value.size()) return false;
  const std::size_t old_head = value.size() - tail;
  head < old_head ? value.erase(head, old_head - head) : value.insert(old_head, head - old_head, '\0');
  while (patch.size() >= pair_size) {
    const auto [offset, size] = take_pair(patch);
    if (size > patch.size() || offset + size > head) return false;
    patch.remove_prefix(patch.copy(&value[offset], size));
  }
  return patch.empty();
}

std::shared_ptr<rocksdb::MergeOperator> patch_operator() { return std::make_shared<PatchOperator>(); }

}  // namespace sheaf::storage
