#include "engine/storage/remains.h"

#include <rocksdb/db.h>
#include <rocksdb/file_system.h>

#include <filesystem>
#include <optional>

#include "engine/base/bytes.h"
#include "engine/base/fail.h"
#include "engine/storage/health.h"
#include "engine/storage/log_format.h"
#include "engine/storage/open.h"
#include "engine/storage/options.h"
#include "engine/storage/space.h"
#include "engine/storage/status.h"
#include "engine/storage/watermark.h"
#include "engine/storage/workers.h"

namespace sheaf::storage {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t cache_bytes = std::size_t{32} << 20;

// Cuts the write-ahead logs at the first damage, so that what is replayed has no hole. False if the manifest is
// damaged.
bool cut_logs(const fs::path& folder, Losses& losses) {
  rocksdb::FileSystem& files = *rocksdb::FileSystem::Default();
  SyncedLengths synced;
  try {
    synced = Watermark::read(files, folder);
  } catch (const Error&) {
    losses.files.emplace_back("SYNCED is damaged, so a loss at the very end of the log would go unnoticed");
  }
  for (const fs::directory_entry& file : fs::directory_iterator(folder)) {
    if (is_write_ahead_log(file.path().native())) synced.try_emplace(file.path().filename(), 0);
  }
  bool is_manifest_whole = true;
  bool follows_damage = false;
  for (const auto& [name, length] : synced) {  // Their numbers are padded, so this is the order of writing.
    const LogContent content = inspect_log(files, folder / name);
    if (is_manifest(name)) {
      is_manifest_whole = is_manifest_whole && content.intact_bytes >= length;
      continue;
    }
    const std::uint64_t kept = follows_damage ? 0 : content.intact_bytes;
    if (fs::exists(folder / name)) fs::resize_file(folder / name, kept);
    if (kept >= std::max(length, content.intact_bytes)) continue;
    losses.files.push_back(fmt::format(
        "the commits in {} from byte {} on are lost: {} synced bytes, and {} or more commits", name, kept,
        length - std::min(kept, length), content.later_records + (follows_damage ? content.intact_records : 0)));
    follows_damage = true;
  }
  return is_manifest_whole;
}

std::unique_ptr<rocksdb::DB> open_copy(const fs::path& folder, Workers& workers, Losses& losses) {
  rocksdb::Options options = make_options(cache_bytes);
  options.env = &workers;
  options.disable_auto_compactions = true;
  std::unique_ptr<rocksdb::DB> opened;
  const rocksdb::Status status = cut_logs(folder, losses) ? open_rocksdb(options, folder, OpenMode::ReadWrite, opened)
                                                          : rocksdb::Status::Corruption("its manifest");
  if (status.ok()) return opened;
  if (status.IsNoSpace()) check(status, "open its copy");

  losses.is_consistent = false;
  losses.files.push_back(
      fmt::format("the list of tables was made again from those that can be opened ({})", status.ToString()));
  check(rocksdb::RepairDB(folder, options), "list its tables again");
  check(open_rocksdb(options, folder, OpenMode::ReadWrite, opened), "open its copy");
  return opened;
}

// Reads keys around the damaged blocks of tables.
class Reader {
 public:
  Reader(rocksdb::DB& db, const KeyValueSink& take)
      : snapshot_(std::make_shared<SnapshotState>(&db)), is_erased_(snapshot_), take_(take) {}

  void read_all(std::vector<KeyRange>& gaps) {
    std::string from;
    for (;;) {
      std::string last = from;
      if (read({from, end_}, Direction::Forward, last)) return;
      from = first_readable_after(last);
      // That may lie well beyond the damage, so the stretch in between is read from its other end.
      std::string first = from;
      read({last + '\0', from}, Direction::Backward, first);
      gaps.push_back({last, first});
    }
  }

 private:
  // False if it met damage. Leaves the last key that it read in `reached`.
  bool read(const KeyRange& range, Direction direction, std::string& reached) {
    std::optional<Iterator> keys;
    for (;;) {
      if (!succeeds([&] { keys ? keys->advance() : void(keys.emplace(snapshot_, range, direction)); })) return false;
      if (!keys->valid()) return true;
      reached = keys->key();
      bool is_erased = false;
      succeeds([&] { is_erased = is_erased_(keys->key()); });
      if (!is_erased) take_(keys->key(), keys->value());
    }
  }

  // Tries ever larger steps: each value of the key's last byte, then of the byte before, and so on.
  std::string first_readable_after(std::string key) {
    if (key.empty()) key.push_back('\0');
    while (key < end_) {
      key = prefix_end(key);
      if (succeeds([&] { Iterator(snapshot_, {key, end_}, Direction::Forward); })) break;
    }
    return key;
  }

  static bool succeeds(const std::function<void()>& reading) try {
    reading();
    return true;
  } catch (const Error&) {
    return false;
  }

  const std::string end_ = KeyRange::everything().upper;
  const Snapshot snapshot_;
  ErasedPrefixTest is_erased_;
  const KeyValueSink& take_;
};

}  // namespace

Losses read_remains(const Directory& directory, const std::string& scratch, const KeyValueSink& take) try {
  fs::create_directory(scratch);
  for (const fs::directory_entry& file : fs::directory_iterator(directory.path())) {
    const fs::path name = file.path().filename();
    if (file.is_regular_file() && name != Space::reserve_name) fs::copy_file(file, scratch / name);
  }
  Losses losses;
  Health health;
  Workers workers(rocksdb::NewCompositeEnv(rocksdb::FileSystem::Default()), health);
  Reader(*open_copy(scratch, workers, losses), take).read_all(losses.gaps);
  if (!losses.gaps.empty()) losses.is_consistent = false;
  fs::remove_all(scratch);
  return losses;
} catch (const fs::filesystem_error& error) {
  fail(error.code() == std::errc::no_space_on_device ? ErrorCode::OutOfDiskSpace : ErrorCode::FileStreamFailed,
       "cannot copy {}: {}", error.path1().string(), error.code().message());
}

}  // namespace sheaf::storage
