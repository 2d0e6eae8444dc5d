#pragma once

#include <memory>
#include <optional>

#include "query/exec/record_source.h"

namespace sheaf::query {

class Sorter;

// The documents of a collection that answer a query, in its order. Every read and write finds its documents here.
class Matches {
 public:
  // Chooses a plan. A null collection has no matches.
  Matches(Context& context, CollectionPtr collection, Query query);
  Matches(const Matches&) = delete;
  Matches& operator=(const Matches&) = delete;
  ~Matches();

  std::optional<Record> next();
  bool is_known_to_be_done() const;

  // In place of next(): how many there are, up to the query's limit. Reads no document if an index can tell, and no key
  // if there is no filter.
  std::size_t count();

  // Once there is no match: the _id of the document that the filter named by a unique key, if its other tests failed.
  bson::ValueView near_miss() const { return near_miss_; }

  const Query& query() const { return query_; }
  const std::vector<Plan>& plans() const { return plans_; }  // The chosen one first. None without a collection.

  // For `returnKey`: the key by which the plan found a document. Empty after a scan of the collection.
  bson::Document index_key_of(bson::DocumentView document) const;

 private:
  void choose_plan();
  std::optional<Record> next_unsorted();
  std::optional<Record> next_from_sorter();
  std::string sort_key_of(bson::DocumentView document) const;

  Context& context_;
  CollectionPtr collection_;
  Query query_;
  std::vector<Plan> plans_;
  std::unique_ptr<RecordSource> source_;
  std::unique_ptr<Sorter> sorter_;
  bson::Value near_miss_;
};

}  // namespace sheaf::query
