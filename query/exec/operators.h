#pragma once

#include "query/exec/execution.h"

namespace sheaf::query {

// The operator for each kind of node, by the file that it is in.

// scan/collection_scan.cpp
OperatorPtr open_operator(const node::NoRows& node, OperatorSite& site);
OperatorPtr open_operator(const node::CollectionScan& node, OperatorSite& site);
OperatorPtr open_operator(const node::TailScan& node, OperatorSite& site);
OperatorPtr open_operator(const node::RandomScan& node, OperatorSite& site);
OperatorPtr open_operator(const node::TallyCount& node, OperatorSite& site);

// scan/index_scan.cpp
OperatorPtr open_operator(const node::KeyLookup& node, OperatorSite& site);
OperatorPtr open_operator(const node::IndexScan& node, OperatorSite& site);
OperatorPtr open_operator(const node::Fetch& node, OperatorSite& site);

// scan/nearest_scan.cpp
OperatorPtr open_operator(const node::NearestScan& node, OperatorSite& site);

// scan/index_union.cpp
OperatorPtr open_operator(const node::IndexUnion& node, OperatorSite& site);

// scan/trial.cpp
OperatorPtr open_operator(const node::Trial& node, OperatorSite& site);

// scan/listed_rows.cpp
OperatorPtr open_operator(const node::Documents& node, OperatorSite& site);
OperatorPtr open_operator(const node::Values& node, OperatorSite& site);
OperatorPtr open_operator(const node::CollectionStatistics& node, OperatorSite& site);

// stream/filters.cpp
OperatorPtr open_operator(const node::Match& node, OperatorSite& site);
OperatorPtr open_operator(const node::Skip& node, OperatorSite& site);
OperatorPtr open_operator(const node::Limit& node, OperatorSite& site);

// stream/reshapers.cpp
OperatorPtr open_operator(const node::Project& node, OperatorSite& site);
OperatorPtr open_operator(const node::Present& node, OperatorSite& site);
OperatorPtr open_operator(const node::Annotate& node, OperatorSite& site);
OperatorPtr open_operator(const node::AddImages& node, OperatorSite& site);
OperatorPtr open_operator(const node::Redact& node, OperatorSite& site);
OperatorPtr open_operator(const node::Unwind& node, OperatorSite& site);

// sort/sort.cpp
OperatorPtr open_operator(const node::Sort& node, OperatorSite& site);
OperatorPtr open_operator(const node::Sample& node, OperatorSite& site);

// group/group.cpp
OperatorPtr open_operator(const node::Count& node, OperatorSite& site);
OperatorPtr open_operator(const node::Group& node, OperatorSite& site);

// group/pack_buckets.cpp
OperatorPtr open_operator(const node::PackBuckets& node, OperatorSite& site);

// group/bucket_auto.cpp
OperatorPtr open_operator(const node::BucketAuto& node, OperatorSite& site);

// window/window.cpp
OperatorPtr open_operator(const node::Window& node, OperatorSite& site);

// window/densify.cpp
OperatorPtr open_operator(const node::Densify& node, OperatorSite& site);

// join/join.cpp
OperatorPtr open_operator(const node::Join& node, OperatorSite& site);

// join/probe.cpp
OperatorPtr open_operator(const node::Probe& node, OperatorSite& site);

// join/subpipelines.cpp
OperatorPtr open_operator(const node::UnionWith& node, OperatorSite& site);
OperatorPtr open_operator(const node::Facet& node, OperatorSite& site);

// modify/output.cpp
OperatorPtr open_operator(const node::Out& node, OperatorSite& site);
OperatorPtr open_operator(const node::MergeInto& node, OperatorSite& site);

}  // namespace sheaf::query
