#include "query/service/changes/event_source.h"

#include "engine/base/fail.h"
#include "query/catalog/catalog.h"
#include "query/exec/execution.h"
#include "query/plan/lower/query.h"

namespace sheaf::query {
namespace {

using Image = StreamOptions::Image;
using Kind = ChangeEntry::Kind;
using Position = txn::ChangeLog::Position;

// In the order of the enumerators.
constexpr std::string_view operation_types[] = {"insert",        "update",      "replace",      "delete",
                                                "drop",          "rename",      "dropDatabase", "create",
                                                "createIndexes", "dropIndexes", "modify",       "drop"};

void add_name(std::string_view field, std::string_view database, std::string_view collection, bson::Builder& out) {
  out.open_document(field).add("db", database);
  if (!collection.empty()) out.add("coll", collection);
  out.close();
}

void add_update_description(bson::DocumentView stored, bool is_expanded, bson::Builder& out) {
  constexpr std::string_view paths = "disambiguatedPaths";
  out.open_document("updateDescription");
  for (const bson::Field field : stored) {
    if (is_expanded || field.name != paths) out.add(field);
  }
  if (is_expanded && !stored.contains(paths)) out.add(paths, bson::DocumentView());
  out.close();
}

bson::ValueView stored_image(bson::ValueView image, Image mode, std::string_view option) {
  if (mode == Image::Off) return {};
  if (!image.is_missing()) return image;
  if (mode != Image::Required) return bson::null;
  fail(ErrorCode::NoMatchingDocument, "{} is required, but the collection did not have changeStreamPreAndPostImages",
       option);
}

}  // namespace

EventSource::EventSource(QueryContext& context, StreamOptions options)
    : context_(context), options_(std::move(options)) {
  context.catalog.engine().change_log().turn_on(context.interrupt());
  context.transaction.restart();
  resume(options_.after.value_or(ResumeToken{.position = Position::after(context.transaction.snapshot()->time)}));
}

void EventSource::resume(const ResumeToken& after) {
  token_ = earlier_token_ = after;
  require_history();
  if (after.kind == ResumeToken::Kind::Mark) return;
  if (const SharedBytes stored = context_.transaction.get_untracked(after.position.key())) {
    const ChangeEntry entry = ChangeEntry::decode(bson::DocumentView(stored->data()));
    owes_invalidate_ = after.kind == ResumeToken::Kind::Event && is_reported(entry) && invalidates(entry);
    entry_ = {.wall_time = entry.wall_time};
  } else if (after.position != txn::ChangeLog::beginning(context_.transaction)) {
    fail(ErrorCode::ChangeStreamFatalError, "this store never had the event of that resume token");
  }
}

void EventSource::require_history() {
  if (token_.position < txn::ChangeLog::beginning(context_.transaction)) {
    fail(ErrorCode::ChangeStreamHistoryLost, "the change log begins after the point at which the stream would go on");
  }
}

std::optional<bson::DocumentView> EventSource::next() {
  if (is_invalidated_) return std::nullopt;
  if (std::exchange(owes_invalidate_, false)) {
    is_invalidated_ = true;
    return begin_event(ResumeToken::Kind::Invalidate, token_.position);
  }
  if (!entries_) {
    require_history();
    entries_.emplace(context_.transaction.scan(
        {.lower = token_.position.key() + '\0', .upper = Position::after(UINT64_MAX).key() + '\1'}));
  }
  while (entries_->next()) {
    context_.interrupt().poll();
    entry_ = ChangeEntry::decode(bson::DocumentView(entries_->value().data()));
    const Position position = Position::of_key(entries_->key());
    if (is_reported(entry_)) {
      owes_invalidate_ = invalidates(entry_);
      return begin_event(ResumeToken::Kind::Event, position);
    }
    token_ = {.position = position};
  }
  token_ = {.position = std::max(token_.position, Position::after(context_.transaction.snapshot()->time))};
  return std::nullopt;
}

void EventSource::end_batch() {
  const txn::Timestamp seen = context_.transaction.snapshot()->time;
  entries_.reset();
  context_.transaction.restart();
  context_.catalog.engine().sync().wait_for(seen);
}

bool EventSource::is_reported(const ChangeEntry& entry) const {
  if (entry.kind >= Kind::Create && !options_.is_expanded) return false;
  if (options_.covers(entry.database, entry.collection)) return true;
  if (entry.kind != Kind::Rename) return false;
  const Namespace to = Namespace::parse(entry.new_name);
  return options_.covers(to.database(), to.collection());
}

bool EventSource::invalidates(const ChangeEntry& entry) const {
  if (!options_.collection.empty()) return entry.kind == Kind::Drop || entry.kind == Kind::Rename;
  return !options_.database.empty() && entry.kind == Kind::DropDatabase;
}

bson::DocumentView EventSource::begin_event(ResumeToken::Kind kind, Position position) {
  earlier_token_ = std::exchange(token_, {.position = position, .kind = kind});
  return make_event(entry_.kind == Kind::Update ? bson::ValueView() : entry_.after, {});
}

bson::DocumentView EventSource::with_images() {
  if (is_invalidated_) return make_event({}, {});
  bson::ValueView after = entry_.after;
  bson::Document current;
  if (entry_.kind == Kind::Update && options_.full_document == Image::Lookup) {
    current = look_up();
    after = current.empty() ? bson::null : current.as_value();
  } else if (entry_.kind == Kind::Update) {
    after = stored_image(entry_.after, options_.full_document, "fullDocument");
  }
  const bool has_before = entry_.kind == Kind::Update || entry_.kind == Kind::Replace || entry_.kind == Kind::Delete;
  const Image before = has_before ? options_.before_change : Image::Off;
  return make_event(after, stored_image(entry_.before, before, "fullDocumentBeforeChange"));
}

bson::DocumentView EventSource::make_event(bson::ValueView full_document, bson::ValueView before_change) {
  event_.reset();
  if (!is_invalidated_ && !entry_.session.is_missing()) {
    event_.add("txnNumber", entry_.transaction_number).open_document("lsid").add("id", entry_.session).close();
  }
  if (!is_invalidated_ && entry_.kind == Kind::Rename) {
    const Namespace to = Namespace::parse(entry_.new_name);
    add_name("to", to.database(), to.collection(), event_);
  }
  event_.add("_id", token_.to_bson());
  event_.add("operationType", is_invalidated_ ? "invalidate" : operation_types[static_cast<int>(entry_.kind)]);
  event_.add("clusterTime", bson::Value(bson::Timestamp{token_.position.time}));
  event_.add("wallTime", bson::Value(entry_.wall_time));
  if (is_invalidated_) return event_.finish_view();
  if (options_.is_expanded) event_.add("collectionUUID", entry_.uuid);
  add_name("ns", entry_.database, entry_.collection, event_.add("fullDocument", full_document));
  if (!entry_.id.is_missing()) event_.open_document("documentKey").add("_id", entry_.id).close();
  if (entry_.kind == Kind::Update) {
    add_update_description(entry_.description.as_document(), options_.is_expanded, event_);
  } else if (options_.is_expanded) {
    event_.add("operationDescription", entry_.description);
    if (entry_.kind == Kind::Create) event_.add("nsType", entry_.uuid.is_missing() ? "view" : "collection");
    if (entry_.kind == Kind::Modify) event_.add("stateBeforeChange", entry_.before);
  }
  return event_.add("fullDocumentBeforeChange", before_change).finish_view();
}

// The document as it is now. Empty if it is gone, or if another collection has taken the name.
bson::Document EventSource::look_up() {
  QueryContext search(context_.catalog, context_.transaction, context_.interrupt());
  const CollectionPtr collection = search.catalog.find(search.transaction, {entry_.database, entry_.collection});
  if (!collection || collection->id != entry_.collection_id) return {};
  search.set_scope(collection.get(), {});
  Filter by_id({.kind = Predicate::Kind::Equal, .path = "_id", .operand = bson::Value::borrow(entry_.id)});
  RunningQuery matches(search, lower_query(search, collection, {.filter = std::move(by_id), .limit = 1}));
  const Row* found = matches.next(1);
  return found != nullptr ? bson::Document::copy_of(found->document) : bson::Document();
}

}  // namespace sheaf::query
