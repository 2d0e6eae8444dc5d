#include "query/access/index_type.h"

#include "query/access/geo/geo_index.h"
#include "query/access/hashed/hashed_index.h"
#include "query/access/ordered/ordered_index.h"
#include "query/access/text/text_index.h"
#include "query/access/wildcard/wildcard_index.h"
#include "query/lang/common/path.h"

namespace sheaf::query {
namespace {

constexpr OrderedIndex ordered;
constexpr HashedIndex hashed;
constexpr WildcardIndex wildcard;
constexpr TextIndex text_index;
constexpr GeoIndex geo_index;

// An index is of the type that one of its fields calls for, and otherwise ordered.
constexpr std::pair<IndexSpec::FieldKind, const IndexType*> index_types[] = {
    {IndexSpec::FieldKind::Hashed, &hashed},   {IndexSpec::FieldKind::Wildcard, &wildcard},
    {IndexSpec::FieldKind::Text, &text_index}, {IndexSpec::FieldKind::Sphere, &geo_index},
    {IndexSpec::FieldKind::Plane, &geo_index},
};

}  // namespace

bool have_same_field(std::string_view path, bson::DocumentView before, bson::DocumentView after) {
  const std::string_view name = PathView(path).head();
  return before[name].is_identical_to(after[name]);
}

const IndexType& type_of(const Index& index) {
  for (const IndexSpec::FieldKind kind : index.spec().kinds) {
    for (const auto& [calling_kind, type] : index_types) {
      if (kind == calling_kind) return *type;
    }
  }
  return ordered;
}

}  // namespace sheaf::query
