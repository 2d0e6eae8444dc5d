#include "query/exec/explain/stage_description.h"

#include <algorithm>

#include "query/access/ordered/key_bounds.h"
#include "query/plan/candidates.h"

namespace sheaf::query {
namespace {

using bson::Builder;

bson::Value number(std::size_t count) {
  return bson::Value::narrowest(static_cast<std::int64_t>(std::min<std::size_t>(count, INT64_MAX)));
}

std::string_view direction_name(storage::Direction direction) {
  return direction == storage::Direction::Forward ? "forward" : "backward";
}

bool has_documents(Nodes nodes) {
  return !nodes[0].is<node::IndexScan, node::IndexUnion>() || std::ranges::any_of(nodes, &PlanNode::is<node::Fetch>);
}

struct StageName {
  std::string_view operator()(const node::Search& /*node*/) const { return "SEARCH"; }
  std::string_view operator()(const node::NoRows& /*node*/) const { return "EOF"; }
  std::string_view operator()(const node::CollectionScan& /*node*/) const { return "COLLSCAN"; }
  std::string_view operator()(const node::TailScan& /*node*/) const { return "COLLSCAN"; }
  std::string_view operator()(const node::RandomScan& /*node*/) const { return "MULTI_ITERATOR"; }
  std::string_view operator()(const node::KeyLookup& /*node*/) const { return "EXPRESS_IXSCAN"; }
  std::string_view operator()(const node::Fetch& /*node*/) const { return "FETCH"; }
  std::string_view operator()(const node::Trial& /*node*/) const { return "MULTI_PLAN"; }
  std::string_view operator()(const node::Input& /*node*/) const { return "INPUT"; }
  std::string_view operator()(const node::Probe& /*node*/) const { return "PROBE"; }
  std::string_view operator()(const node::Documents& /*node*/) const { return "QUEUED_DATA"; }
  std::string_view operator()(const node::Values& /*node*/) const { return "QUEUED_DATA"; }
  std::string_view operator()(const node::CollectionStatistics& /*node*/) const { return "COLL_STATS"; }
  std::string_view operator()(const node::Match& /*node*/) const { return "MATCH"; }
  std::string_view operator()(const node::AddImages& /*node*/) const { return "ADD_IMAGES"; }
  std::string_view operator()(const node::Annotate& /*node*/) const { return "METADATA"; }
  std::string_view operator()(const node::PackBuckets& /*node*/) const { return "PACK_BUCKETS"; }
  std::string_view operator()(const node::Redact& /*node*/) const { return "REDACT"; }
  std::string_view operator()(const node::Unwind& /*node*/) const { return "UNWIND"; }
  std::string_view operator()(const node::Sort& /*node*/) const { return "SORT"; }
  std::string_view operator()(const node::Skip& /*node*/) const { return "SKIP"; }
  std::string_view operator()(const node::Limit& /*node*/) const { return "LIMIT"; }
  std::string_view operator()(const node::Sample& /*node*/) const { return "SAMPLE"; }
  std::string_view operator()(const node::Count& /*node*/) const { return "COUNT"; }
  std::string_view operator()(const node::TallyCount& /*node*/) const { return "RECORD_STORE_FAST_COUNT"; }
  std::string_view operator()(const node::Group& /*node*/) const { return "GROUP"; }
  std::string_view operator()(const node::BucketAuto& /*node*/) const { return "BUCKET_AUTO"; }
  std::string_view operator()(const node::Window& /*node*/) const { return "WINDOW"; }
  std::string_view operator()(const node::Densify& /*node*/) const { return "DENSIFY"; }
  std::string_view operator()(const node::UnionWith& /*node*/) const { return "UNION_WITH"; }
  std::string_view operator()(const node::Facet& /*node*/) const { return "FACET"; }
  std::string_view operator()(const node::Out& /*node*/) const { return "OUT"; }
  std::string_view operator()(const node::MergeInto& /*node*/) const { return "MERGE"; }
  std::string_view operator()(const node::IndexUnion& all) const { return all.order.empty() ? "OR" : "SORT_MERGE"; }
  std::string_view operator()(const node::Join& join) const { return join.graph ? "GRAPH_LOOKUP" : "EQ_LOOKUP"; }
  std::string_view operator()(const node::Present& present) const {
    return present.shows_key ? "RETURN_KEY" : "PROJECTION_DEFAULT";
  }

  std::string_view operator()(const node::Project& /*node*/) const {
    return has_documents(Nodes(plan).first(position)) ? "PROJECTION_DEFAULT" : "PROJECTION_COVERED";
  }

  std::string_view operator()(const node::NearestScan& scan) const {
    return scan.path.index->spec().kinds[0] == IndexSpec::FieldKind::Plane ? "GEO_NEAR_2D" : "GEO_NEAR_2DSPHERE";
  }
  std::string_view operator()(const node::IndexScan& scan) const {
    if (scan.path.search) return "IXSCAN";
    if (scan.skipping.fields > 0) return "DISTINCT_SCAN";
    const bool only_counts =
        plan.size() > 1 && plan[1].is<node::Count>() && scan.filter.empty() && !KeyBounds(scan.path).has_gaps();
    return only_counts ? "COUNT_SCAN" : "IXSCAN";
  }

  const Plan& plan;
  std::size_t position;
};

class StageFields {
 public:
  StageFields(const PlanNode& node, Builder& out) : node_(node), out_(out) {}

  void operator()(const auto& /*other*/) const { out_.add("specification", node_.specification.front().value); }
  void operator()(const node::Project& /*node*/) const { out_.add("transformBy", node_.specification.front().value); }
  void operator()(const node::Match& match) const { add_filter(match.conditions); }
  void operator()(const node::Fetch& fetch) const { add_filter(fetch.filter); }
  void operator()(const node::Skip& skip) const { out_.add("skipAmount", number(skip.count)); }
  void operator()(const node::Limit& limit) const { out_.add("limitAmount", number(limit.count)); }
  void operator()(const node::RandomScan& scan) const { out_.add("sampleSize", number(scan.count)); }

  void operator()(const node::CollectionScan& scan) const {
    add_filter(scan.filter);
    out_.add("direction", direction_name(scan.direction));
  }

  void operator()(const node::KeyLookup& lookup) const {
    add_filter(lookup.filter);
    out_.add("keyPattern", lookup.index->spec().key).add("indexName", lookup.index->spec().name);
  }

  void operator()(const node::NearestScan& scan) const {
    add_filter(scan.filter);
    out_.add("keyPattern", scan.path.index->spec().key).add("indexName", scan.path.index->spec().name);
  }

  void operator()(const node::IndexUnion& all) const {
    if (!all.order.empty()) out_.add("sortPattern", all.order.to_bson());
  }

  void operator()(const node::Sort& sort) const {
    out_.add("sortPattern", sort.order.to_bson());
    if (sort.limit) out_.add("limitAmount", number(*sort.limit));
  }

  void operator()(const node::IndexScan& scan) const {
    const AccessPath& path = scan.path;
    const IndexSpec& spec = path.index->spec();
    add_filter(scan.filter);
    if (!scan.source_filter.empty()) out_.add("sourceFilter", to_bson(scan.source_filter));
    out_.add("keyPattern", spec.key).add("indexName", spec.name);
    out_.add("isMultiKey", std::ranges::any_of(path.fields, &KeyField::array_parts)).add("isUnique", spec.is_unique());
    out_.add("isSparse", spec.is_sparse()).add("isPartial", spec.partial_filter.has_value());
    out_.add("indexVersion", spec.version).add("direction", direction_name(path.direction));
    out_.open_document("indexBounds");
    for (const KeyField& field : std::span(path.fields).first(path.range ? 0 : path.fields.size())) {
      const bool falls = field.is_descending == (path.direction == storage::Direction::Forward);
      out_.open_array(field.path);
      for (std::size_t at = 0; at < field.intervals.size(); ++at)
        out_.push(field.intervals[falls ? field.intervals.size() - 1 - at : at].to_string(falls));
      out_.close();
    }
    out_.close();
  }

 private:
  void add_filter(const Conditions& filter) const {
    if (!filter.empty()) out_.add("filter", to_bson(filter));
  }

  const PlanNode& node_;
  Builder& out_;
};

}  // namespace

std::string_view stage_name(const Plan& plan, std::size_t position) {
  return std::visit(StageName{plan, position}, plan[position].action);
}

void add_stage_fields(const PlanNode& node, Builder& out) { std::visit(StageFields(node, out), node.action); }

void add_pipeline_stage(const PlanNode& node, Builder& out) {
  const auto* join = node.as<node::Join>();
  if (const auto* match = node.as<node::Match>()) {
    out.add("$match", to_bson(match->conditions));
  } else if (const auto* sort = node.as<node::Sort>()) {
    out.open_document("$sort").add("sortKey", sort->order.to_bson());
    if (sort->limit) out.add("limit", number(*sort->limit));
    out.close();
  } else if (node.is<node::Annotate>()) {
    out.add("$_internalMetadata", bson::DocumentView());
  } else if (join != nullptr && join->unwind) {
    const bson::Field stage = node.specification.front();
    out.open_document(stage.name).add_fields(stage.value.as_document());
    out.open_document("unwinding").add("preserveNullAndEmptyArrays", join->unwind->preserves_empty).close().close();
  } else {
    out.add_fields(node.specification);
  }
}

}  // namespace sheaf::query
