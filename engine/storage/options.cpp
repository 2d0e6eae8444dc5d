#include "engine/storage/options.h"

#include <rocksdb/cache.h>
#include <rocksdb/convenience.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/flush_block_policy.h>
#include <rocksdb/slice_transform.h>
#include <rocksdb/table.h>
#include <rocksdb/version.h>

#include <algorithm>
#include <bit>

#include "engine/storage/batch.h"
#include "engine/storage/patch.h"
#include "engine/storage/status.h"

static_assert(ROCKSDB_MAJOR != 8 || ROCKSDB_MINOR >= 7,
              "in RocksDB 8.0 to 8.6, a compaction that cannot read a table may drop its data in silence");

namespace sheaf::storage {
namespace {

// The block cache never keeps a block that is larger than one of its shards, and a document may have 16 MiB.
constexpr std::size_t least_shard_bytes = std::size_t{32} << 20;
constexpr int most_shard_bits = 6;

// Starts a new block for a large value, so that a reader of the small values before it need not unpack it.
class BlockCutter final : public rocksdb::FlushBlockPolicy {
 public:
  BlockCutter(FlushBlockPolicy* by_size, std::size_t block_size) : by_size_(by_size), block_size_(block_size) {}

  bool Update(const rocksdb::Slice& key, const rocksdb::Slice& value) override {
    const bool is_first = std::exchange(is_first_, false);
    return by_size_->Update(key, value) || (!is_first && value.size() > 4 * block_size_);
  }

 private:
  const std::unique_ptr<FlushBlockPolicy> by_size_;
  const std::size_t block_size_;
  bool is_first_ = true;
};

class BlockCutters final : public rocksdb::FlushBlockPolicyFactory {
 public:
  const char* Name() const override { return "SheafBlockCutter"; }

  rocksdb::FlushBlockPolicy* NewFlushBlockPolicy(const rocksdb::BlockBasedTableOptions& options,
                                                 const rocksdb::BlockBuilder& block) const override {
    return new BlockCutter(by_size_.NewFlushBlockPolicy(options, block), options.block_size);
  }

 private:
  rocksdb::FlushBlockBySizePolicyFactory by_size_;
};

// RocksDB's own logger needs room on the disk, and aborts in a build with assertions when it finds none. Health
// reports what matters.
class NoLogger final : public rocksdb::Logger {
 public:
  NoLogger() : Logger(rocksdb::NUM_INFO_LOG_LEVELS) {}

  void Logv(const char* /*format*/, va_list /*arguments*/) override {}
  void Logv(rocksdb::InfoLogLevel /*level*/, const char* /*format*/, va_list /*arguments*/) override {}
};

rocksdb::BlockBasedTableOptions make_table_options(std::size_t block_cache_bytes) {
  rocksdb::BlockBasedTableOptions tables;
  // The defaults rise with RocksDB's releases, and an older release takes a newer table for a damaged one.
  tables.format_version = 5;
  tables.checksum = rocksdb::kXXH3;

  const int shard_bits = static_cast<int>(std::bit_width(block_cache_bytes / least_shard_bytes)) - 1;
  tables.block_cache = rocksdb::NewLRUCache(block_cache_bytes, std::clamp(shard_bits, 0, most_shard_bits));
  tables.filter_policy.reset(rocksdb::NewBloomFilterPolicy(10));
  tables.data_block_index_type = rocksdb::BlockBasedTableOptions::kDataBlockBinaryAndHash;

  // A seek lands on some block in every level, often one beyond its range. With this index that block is not read.
  tables.index_type = rocksdb::BlockBasedTableOptions::kBinarySearchWithFirstKey;
  tables.flush_block_policy_factory = std::make_shared<BlockCutters>();
  return tables;
}

}  // namespace

rocksdb::Options make_options(std::size_t block_cache_bytes) {
  rocksdb::Options options;
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(make_table_options(block_cache_bytes)));
  options.merge_operator = patch_operator();
  // What a flush writes is soon compacted, so compressing it would be wasted.
  options.compression_per_level = {rocksdb::kNoCompression, rocksdb::kLZ4Compression};
  options.level_compaction_dynamic_level_bytes = true;

  // The log is replayed up to the first damage, which the watermark has shown to lie beyond what was synced.
  options.wal_recovery_mode = rocksdb::WALRecoveryMode::kPointInTimeRecovery;
  options.max_bgerror_resume_count = 0;  // See Health.

  // Writes arrive one at a time, so RocksDB's own ways of sharing the work only cost.
  options.allow_concurrent_memtable_write = false;
  options.enable_write_thread_adaptive_yield = false;
  options.memtable_insert_with_hint_prefix_extractor.reset(rocksdb::NewFixedPrefixTransform(locality_prefix_size));

  // Every insert looks for unique keys that are not there.
  options.memtable_whole_key_filtering = true;
  options.memtable_prefix_bloom_size_ratio = 0.02;

  // Reserving space ahead would make an empty store take 70 MB.
  options.allow_fallocate = false;
  options.max_file_opening_threads = 1;
  options.info_log = std::make_shared<NoLogger>();
  options.db_host_id.clear();
  options.stats_dump_period_sec = 0;
  options.stats_persist_period_sec = 0;
  return options;
}

// When it is tight, every compaction must fit into the reserve. One takes all of level 0 and the level below it, 8
// units and about as many. Any other may overshoot max_compaction_bytes by one table and all that lies under it, and a
// table may have two units. By default RocksDB 7 and 8 also add every table that lies above those, which after inserts
// in key order is a whole level. Later releases bound that themselves, and ignore the option. The Reclaimer bounds its
// own compactions.
//
// A writer is stopped rather than slowed, so that it can give up if the disk fails: see RocksInstance::write().
Geometry::Settings Geometry::settings() const {
  const auto units = [this](std::int64_t count) { return std::to_string(count * unit); };
  // Every flush spans the keys of all collections, so compacting level 0 rewrites the whole level below it.
  const int compacted_together = is_tight ? 4 : 8;
  const std::string most_in_level_0 = is_tight ? "8" : "30";
  return {{"write_buffer_size", units(1)},
          {"arena_block_size", std::to_string(std::min<std::int64_t>(unit / 8 / 4096 * 4096, 1 << 20))},
          {"target_file_size_base", units(1)},
          {"level0_file_num_compaction_trigger", std::to_string(compacted_together)},
          {"max_bytes_for_level_base", units(compacted_together)},
          {"max_compaction_bytes", units(is_tight ? 4 : 25)},
          {"ignore_max_compaction_bytes_for_input", is_tight ? "false" : "true"},
          {"level0_slowdown_writes_trigger", most_in_level_0},
          {"level0_stop_writes_trigger", most_in_level_0},
          {"soft_pending_compaction_bytes_limit", units(is_tight ? 32 : 4096)},
          {"hard_pending_compaction_bytes_limit", units(is_tight ? 32 : 4096)},
          {"disable_auto_compactions", compacts ? "false" : "true"}};
}

rocksdb::Options Geometry::applied_to(const rocksdb::Options& options) const {
  rocksdb::ColumnFamilyOptions sized;
  check(rocksdb::GetColumnFamilyOptionsFromMap(rocksdb::ConfigOptions(), options, settings(), &sized), "set its sizes");
  rocksdb::Options applied(options, sized);
  applied.max_manifest_file_size = std::max<std::int64_t>(2 * unit, 256 << 10);
  return applied;
}

}  // namespace sheaf::storage
