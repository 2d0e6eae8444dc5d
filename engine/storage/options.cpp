#include "engine/storage/options.h"

#include <rocksdb/cache.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/slice_transform.h>
#include <rocksdb/table.h>

#include "engine/storage/patch.h"
#include "engine/storage/store.h"

namespace sheaf::storage {

rocksdb::Options make_options(std::size_t block_cache_bytes) {
  rocksdb::BlockBasedTableOptions tables;
  tables.block_cache = rocksdb::NewLRUCache(block_cache_bytes);
  tables.filter_policy.reset(rocksdb::NewBloomFilterPolicy(10));
  tables.data_block_index_type = rocksdb::BlockBasedTableOptions::kDataBlockBinaryAndHash;

  rocksdb::Options options;
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(tables));
  options.merge_operator = patch_operator();
  // What a flush writes is soon compacted, so compressing it would be wasted.
  options.compression_per_level = {rocksdb::kNoCompression, rocksdb::kLZ4Compression};
  options.level_compaction_dynamic_level_bytes = true;

  // The log is replayed up to the first damage, which the watermark has shown to lie beyond what was synced.
  options.wal_recovery_mode = rocksdb::WALRecoveryMode::kPointInTimeRecovery;
  options.max_bgerror_resume_count = 0;  // Store::maintain() resumes.

  // Writes arrive one at a time, so RocksDB's own ways of sharing the work only cost.
  options.allow_concurrent_memtable_write = false;
  options.enable_write_thread_adaptive_yield = false;
  options.memtable_insert_with_hint_prefix_extractor.reset(
      rocksdb::NewFixedPrefixTransform(Store::locality_prefix_size));

  // Every insert looks for unique keys that are not there.
  options.memtable_whole_key_filtering = true;
  options.memtable_prefix_bloom_size_ratio = 0.02;

  // Reserving space ahead would make an empty store take 70 MB.
  options.allow_fallocate = false;
  options.info_log_level = rocksdb::WARN_LEVEL;
  options.db_host_id.clear();
  options.keep_log_file_num = 2;
  options.stats_dump_period_sec = 0;
  options.stats_persist_period_sec = 0;
  return options;
}

}  // namespace sheaf::storage
