#include "query/exec/modify/sorted_entries.h"

#include "engine/base/parallel.h"
#include "query/access/index_entry.h"
#include "query/access/record_store.h"

namespace sheaf::query {
namespace {

void add_arrays(const ArrayParts& added, ArrayParts& all) {
  for (std::size_t field = 0; field < all.size(); ++field) all[field] |= added[field];
}

}  // namespace

struct SortedEntries::Part {
  Part(const WriteContext& write, const txn::SnapshotPtr& snapshot, std::size_t index_count)
      : interrupt(&write.interrupt),
        reader(write.catalog.engine(), snapshot),
        context(write.catalog, reader, interrupt, write.settings),
        arrays(index_count) {
    reader.stop_caching_scans();
  }

  void read(RecordStore::Walk records, std::span<const Index> indexes) {
    while (records.next()) {
      interrupt.poll();
      for (std::size_t at = 0; at < indexes.size(); ++at) {
        const Index& index = indexes[at];
        IndexEntries found = entries_of(index, records.document(), interrupt);
        add_arrays(found.arrays, arrays[at]);
        for (auto& [key, payload] : found.entries) {
          sorter.add(stored_key(index, std::move(key), records.id()), *stored_value(index, payload, records.id()));
        }
      }
    }
    first = sorter.next();
  }

  Interrupt interrupt;
  txn::Transaction reader;
  QueryContext context;
  Sorter sorter{context};
  std::vector<ArrayParts> arrays;
  std::optional<Sorter::Pair> first;  // Of the entries that are left.
};

SortedEntries::SortedEntries(const WriteContext& context, const txn::SnapshotPtr& snapshot,
                             const Collection& collection, std::span<const Index> indexes) {
  txn::Transaction reader(context.catalog.engine(), snapshot);
  const RecordStore records(reader, collection);
  parts_.resize(count_parts_for(records.size().count, context.settings.large_collection));
  for (auto& part : parts_) part = std::make_unique<Part>(context, snapshot, indexes.size());
  const std::vector<RecordId> bounds = records.split(parts_.size());
  run_in_parallel(parts_.size(), [&](std::size_t at) {
    Part& part = *parts_[at];
    part.read(RecordStore(part.reader, collection).walk(storage::Direction::Forward, bounds[at], bounds[at + 1]),
              indexes);
  });
}

SortedEntries::~SortedEntries() = default;

ArrayParts SortedEntries::arrays_of(std::size_t index) const {
  ArrayParts all{};
  for (const auto& part : parts_) add_arrays(part->arrays[index], all);
  return all;
}

std::optional<Sorter::Pair> SortedEntries::next() {
  if (Part* const last = std::exchange(given_, nullptr)) last->first = last->sorter.next();
  for (const auto& part : parts_) {
    if (part->first && (given_ == nullptr || part->first->key < given_->first->key)) given_ = part.get();
  }
  return given_ != nullptr ? given_->first : std::nullopt;
}

}  // namespace sheaf::query
