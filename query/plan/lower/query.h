#pragma once

#include "query/plan/plan.h"
#include "query/plan/query_context.h"

namespace sheaf::query {

// Which documents of a collection or a view are wanted, and in what order. It is what find, count, distinct and the
// writes have in common.
struct Query {
  // Reads `sort` and `hint` as commands give them, either of which may be {$natural: 1} or {$natural: -1}.
  void set_order(bson::DocumentView sort_specification, bson::ValueView hint_specification);

  Filter filter;
  SortPattern sort;
  SearchHints hints;
  std::size_t skip = 0;
  std::optional<std::size_t> limit;
};

// Parses the filter of a command, which may search `collection` with $text or $near. That is null if it does not exist.
Filter parse_query_filter(bson::DocumentView specification, const Collection* collection, CompileScope& scope);

std::shared_ptr<const text::IndexedText> indexed_text_of(const Collection* collection);  // Null without a text index.

// Throws unless the value is missing or could be a hint.
void check_hint(bson::ValueView hint);

// `collection` is null if it does not exist. The plan is not yet optimized, so that the caller can add to it.
Plan lower_query(QueryContext& context, CollectionPtr collection, Query query);

// Throws unless every view of the database can be read: its stages are valid, the views beneath it have its collation,
// and it neither depends on itself nor lies too deep. A change to one view can break those built on it.
void check_views(Catalog& catalog, txn::Transaction& transaction, Interrupt& interrupt, std::string_view database);

}  // namespace sheaf::query
