#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "query/exec/matches.h"
#include "query/exec/stage.h"
#include "query/lang/project/projection.h"

// The stages that find and aggregate share.
namespace sheaf::query {

// What a stage gives when it is asked for its next document.
using Output = std::optional<bson::DocumentView>;

StagePtr make_documents_stage(std::vector<bson::Document> documents);

// `present`, if given, makes the output from each record in place of its document.
using RecordPresenter = std::function<bson::Document(const Matches&, const Record&)>;
StagePtr make_matches_stage(std::unique_ptr<Matches> matches, RecordPresenter present = {});

StagePtr make_filter_stage(Context& context, StagePtr input, Filter filter);
StagePtr make_sort_stage(Context& context, StagePtr input, SortPattern sort, std::optional<std::size_t> limit);
// Sorts by the bytes that `key_of` gives.
using SortKeyFunction = std::function<std::string(bson::DocumentView)>;
StagePtr make_keyed_sort_stage(Context& context, StagePtr input, SortKeyFunction key_of,
                               std::optional<std::size_t> limit = {});
StagePtr make_skip_stage(StagePtr input, std::size_t count);
StagePtr make_limit_stage(StagePtr input, std::size_t count);
StagePtr make_projection_stage(Context& context, StagePtr input, ProjectionPtr projection);

// Follows a capped collection. When next() finds nothing, a later call may still find more, in a new snapshot: the
// context's transaction must be a plain one of the stage's own.
StagePtr make_tailing_stage(Context& context, CollectionPtr collection, Filter filter);

}  // namespace sheaf::query
