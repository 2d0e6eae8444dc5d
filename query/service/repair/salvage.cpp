#include "query/service/repair/salvage.h"

#include "engine/base/fail.h"
#include "engine/storage/remains.h"
#include "query/access/record_store.h"
#include "query/exec/modify/index_build.h"
#include "query/service/repair/validate.h"
#include "txn/backup.h"
#include "txn/key_space.h"

namespace sheaf::query {
namespace {

using txn::KeySpace;

bool overlaps(const storage::KeyRange& gap, KeySpace space) {
  const storage::KeyRange keys = storage::KeyRange::with_prefix(txn::make_key(space));
  return gap.lower < keys.upper && keys.lower < gap.upper;
}

// The change log is left behind, since it would have a hole. Its readers are then told that their history is lost.
bool is_of_change_log(std::string_view key) {
  const KeySpace space = txn::space_of(key);
  return space == KeySpace::Change || space == KeySpace::ChangeExtent || space == KeySpace::ChangeSize;
}

// Makes the count and the indexes agree with the documents that are left.
void mend(const WriteContext& context, const Namespace& name, std::vector<std::string>& losses) try {
  txn::Transaction transaction(context.catalog.engine());
  const CollectionPtr collection = context.catalog.require(transaction, name);
  const Validation found = validate(transaction, *collection, context.interrupt);
  if (found.errors.empty()) return;
  const RecordStore records(transaction, *collection);
  const txn::Tally stored = records.size();
  losses.push_back(fmt::format("{} has {} documents, and its count said {}. Its indexes are built again",
                               name.full_name(), found.documents, stored.count));
  transaction.add_to_tally(records.size_key(),
                           {.count = found.documents - stored.count, .bytes = found.bytes - stored.bytes});
  transaction.commit();
  rebuild_indexes(context, collection);
} catch (const Error& error) {
  if (error.code() != ErrorCode::DuplicateKey) throw;
  losses.push_back(fmt::format("the indexes of {} are still wrong, so export it and import it again: {}",
                               name.full_name(), error.what()));
}

}  // namespace

std::vector<std::string> salvage(const std::string& from, const std::string& to) {
  storage::Directory::require_existing(from);
  storage::Losses lost;
  {
    const storage::Directory source(from);
    txn::StoreCopy copy(to, source.format());
    lost = storage::read_remains(source, to + "/.damaged", [&](std::string_view key, std::string_view value) {
      if (!is_of_change_log(key)) copy.add(key, value);
    });
    copy.finish();
  }
  std::vector<std::string> losses = std::move(lost.files);
  if (!lost.is_consistent) {
    losses.emplace_back(
        "tables are damaged, so documents may be missing or outdated, and transactions may be there in part");
  }
  for (const storage::KeyRange& gap : lost.gaps) {
    if (overlaps(gap, KeySpace::Catalog))
      losses.emplace_back("whole collections may be missing, with their definitions");
    if (overlaps(gap, KeySpace::User) || overlaps(gap, KeySpace::Role))
      losses.emplace_back("users or roles may be missing");
  }

  // Even if no damage was seen, what was read must agree with the counts that the source had.
  txn::Engine engine(to);
  if (!lost.is_consistent) engine.skip_doubtful_ids();
  Catalog catalog(engine);
  Interrupt interrupt;
  txn::Transaction lister(engine);
  for (const Namespace& name : Catalog::list(lister)) {
    mend({.catalog = catalog, .interrupt = interrupt}, name, losses);
  }
  engine.sync().wait_for(engine.snapshots().latest_time());
  return losses;
}

}  // namespace sheaf::query
