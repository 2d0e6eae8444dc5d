#include "query/access/index_type.h"

#include "query/access/hashed/hashed_index.h"
#include "query/access/ordered/ordered_index.h"
#include "query/access/wildcard/wildcard_index.h"

namespace sheaf::query {
namespace {

constexpr OrderedIndex ordered;
constexpr HashedIndex hashed;
constexpr WildcardIndex wildcard;

// An index is of the type that one of its fields calls for, and otherwise ordered.
constexpr std::pair<IndexSpec::FieldKind, const IndexType*> index_types[] = {
    {IndexSpec::FieldKind::Hashed, &hashed},
    {IndexSpec::FieldKind::Wildcard, &wildcard},
};

}  // namespace

const IndexType& type_of(const Index& index) {
  for (const IndexSpec::FieldKind kind : index.spec().kinds) {
    for (const auto& [calling_kind, type] : index_types) {
      if (kind == calling_kind) return *type;
    }
  }
  return ordered;
}

}  // namespace sheaf::query
