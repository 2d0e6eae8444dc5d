#pragma once

#include "engine/bson/builder.h"
#include "query/plan/plan.h"

namespace sheaf::query {

// How explain shows one node, in MongoDB's terms where it has them.

// The node's `stage`, such as IXSCAN. That depends on its neighbours, as COUNT_SCAN and PROJECTION_COVERED do.
std::string_view stage_name(const Plan& plan, std::size_t position);

// The fields that say what it does, such as an index scan's bounds.
void add_stage_fields(const PlanNode& node, bson::Builder& out);

// The node as a stage of a pipeline, such as {$limit: 5}, with what the rules have made of it.
void add_pipeline_stage(const PlanNode& node, bson::Builder& out);

}  // namespace sheaf::query
