#pragma once

#include "query/pipeline/compiler.h"

// The parser of each stage. compiler.cpp has their table.
namespace sheaf::query::stages {

using StageParser = void(const StageSite& site);

// simple_stages.cpp
StageParser parse_match, parse_sort, parse_skip, parse_limit, parse_count, parse_reshaping, parse_unwind, parse_sample,
    parse_redact;

// source_stages.cpp
StageParser parse_documents, parse_coll_stats, parse_current_op, parse_union_with, parse_facet;

// group.cpp and bucket.cpp
StageParser parse_group, parse_sort_by_count, parse_bucket, parse_bucket_auto;

// lookup.cpp
StageParser parse_lookup, parse_graph_lookup;

// window.cpp and densify.cpp
StageParser parse_set_window_fields, parse_fill, parse_densify;

// change_stream.cpp
StageParser parse_change_stream;

// output_stages.cpp
StageParser parse_out, parse_merge;

}  // namespace sheaf::query::stages
