#pragma once

#include "query/access/index_type.h"

namespace sheaf::query {

// How the keys of a term begin, after the `prefix` of the index and of the fields before the text.
std::string key_of_term(std::string_view prefix, std::string_view term);

// Gives each document that has a term of the path's search once, in the order of the records and with its text score.
std::unique_ptr<IndexCursor> open_postings(const AccessPath& path, txn::Transaction& transaction);

}  // namespace sheaf::query
