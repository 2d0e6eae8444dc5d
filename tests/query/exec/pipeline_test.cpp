#include <fmt/format.h>

#include "query/service/instance.h"
#include "tests/support/temporary_database.h"
#include "txn/key_space.h"

namespace sheaf::test {
namespace {

constexpr int rows = 2000;

// "c" has the _ids up to `rows`. Each k is that of four documents, and v is missing from every seventh.
struct Pipelines : TemporaryDatabase {
  Pipelines() {
    fill(rows, [](int id, bson::Builder& out) {
      out.add("k", id * 7 % (rows / 4)).add("pad", std::string(40, 'x'));
      if (id % 7 != 0) out.add("v", id * 31 % 101);
    });
  }

  static std::string command(std::string_view stages, std::string_view options = "cursor: {}") {
    return fmt::format("{{aggregate: 'c', pipeline: [{}], {}}}", stages, options);
  }

  bson::Value aggregate(std::string_view stages) { return results(command(stages)); }

  bson::Document explain(std::string_view stages) { return run(fmt::format("{{explain: {}}}", command(stages))); }

  int documents_examined(std::string_view stages) {
    const bson::Document reply = explain(stages);
    if (!reply.contains("stages")) return at(reply, "executionStats.totalDocsExamined").as_int32();
    int total = at(reply, "stages.0.$cursor.executionStats.totalDocsExamined").as_int32();
    for (const bson::ValueView stage : reply["stages"].as_array()) {
      if (const bson::ValueView joined = stage.as_document()["totalDocsExamined"]; !joined.is_missing())
        total += joined.as_int32();
    }
    return total;
  }

  void set_memory_budget(std::int64_t bytes) { instance().parameters.memory_budget_bytes = bytes; }
};

constexpr std::string_view joins_on_k[] = {
    "localField: 'k', foreignField: 'k'",
    "let: {k: '$k'}, pipeline: [{$match: {$expr: {$eq: ['$k', '$$k']}}}]",
    "let: {k: ['$k', -1]}, pipeline: [{$match: {$expr: {$and: [{$in: ['$k', '$$k']}, true]}}}]",
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(pipelines, Pipelines)

BOOST_AUTO_TEST_CASE(a_stage_past_its_budget_gives_the_same_results_or_needs_the_disk) {
  for (const char* stages : {
           "{$group: {_id: '$k', all: {$push: '$v'}, first: {$first: '$v'}, mean: {$avg: '$v'}}}, {$sort: {_id: 1}}",
           "{$group: {_id: null, all: {$push: '$$ROOT'}}}",
           "{$set: {w: '$v'}}, {$sort: {w: -1}}",
           "{$bucketAuto: {groupBy: '$v', buckets: 3, output: {ids: {$push: '$_id'}}}}",
           "{$facet: {some: [{$skip: 1990}], total: [{$count: 'n'}]}}",
           "{$lookup: {from: 'c', localField: 'v', foreignField: 'k', as: 'r'}}, {$project: {r: '$r._id'}}",
           ("{$setWindowFields: {partitionBy: {$mod: ['$k', 2]}, sortBy: {_id: -1}, output: {all: {$sum: '$v'}, "
            "near: {$max: '$v', window: {documents: [-3, 900]}}, line: {$linearFill: '$v'}}}}"),
       }) {
    BOOST_TEST_CONTEXT(stages) {
      set_memory_budget(100 << 20);
      const bson::Value in_memory = aggregate(stages);
      set_memory_budget(4096);
      BOOST_TEST((aggregate(stages) == in_memory));
      BOOST_TEST(error_from(command(stages, "cursor: {}, allowDiskUse: false")) ==
                 ErrorCode::QueryExceededMemoryLimitNoDiskUseAllowed);
    }
  }
}

BOOST_AUTO_TEST_CASE(a_sort_with_a_limit_keeps_only_that_many) {
  set_memory_budget(32 << 10);
  const char* stages = "{$set: {w: '$_id'}}, {$sort: {w: -1}}, {$skip: 1}, {$project: {_id: 1}}, {$limit: 2}";
  BOOST_TEST(results(command(stages, "cursor: {}, allowDiskUse: false")) == value("[{_id: 1998}, {_id: 1997}]"));
}

BOOST_AUTO_TEST_CASE(the_planner_takes_over_filters_sorts_and_counts) {
  create_index("{k: 1}");
  BOOST_TEST(documents_examined("{$sort: {v: 1}}, {$match: {v: {$ne: 1}}}, {$match: {k: 3}}") == 4);
  BOOST_TEST(documents_examined("{$project: {k: 1}}, {$set: {w: 1}}, {$unwind: '$w'}, {$match: {k: 3}}") == 4);
  BOOST_TEST(documents_examined("{$sort: {k: -1}}, {$skip: 2}, {$limit: 3}") == 3);
  const char* count = "{$match: {k: {$lt: 5}}}, {$skip: 3}, {$limit: 100}, {$group: {_id: 1, n: {$sum: 1}}}";
  BOOST_TEST(documents_examined(count) == 0);
  BOOST_TEST(aggregate(count) == value("[{_id: 1, n: 17}]"));
}

BOOST_AUTO_TEST_CASE(a_filter_stays_behind_a_stage_that_changes_its_field) {
  for (const char* stage :
       {"{$set: {'k.a': 1}}", "{$unset: ['k']}", "{$project: {v: 1}}", "{$project: {k: 0}}", "{$project: {k: '$pad'}}",
        "{$unwind: {path: '$pad', includeArrayIndex: 'k'}}", "{$lookup: {from: 'none', pipeline: [], as: 'k'}}"}) {
    BOOST_TEST(aggregate(fmt::format("{}, {{$match: {{$or: [{{k: 3}}, {{_id: -1}}]}}}}", stage)) == value("[]"), stage);
  }
}

BOOST_AUTO_TEST_CASE(a_join_never_scans_for_each_row) {
  run("{create: 'view', viewOn: 'c', pipeline: [{$project: {k: 1}}]}");
  for (const bool has_index : {false, true}) {
    if (has_index) create_index("{k: 1}");
    for (const std::string_view join : joins_on_k) {
      for (const char* from : {"c", "view"}) {
        const std::string stages = fmt::format(
            "{{$limit: 50}}, {{$lookup: {{from: '{}', {}, as: 'r'}}}}, {{$unwind: '$r'}}, {{$count: 'n'}}", from, join);
        BOOST_TEST(aggregate(stages) == value("[{n: 200}]"), stages);
        // Without an index: a scan for the first row, and one for the table. A view's rows go straight to the table.
        const int scans = from == std::string_view("c") ? 2 : 1;
        BOOST_TEST(documents_examined(stages) == 50 + (has_index ? 200 : scans * rows), stages);
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(a_table_takes_over_from_an_index_after_many_searches) {
  const char* stages = "{$lookup: {from: 'c', localField: 'k', foreignField: 'k', as: 'r'}}, {$project: {r: '$r._id'}}";
  const bson::Value without_index = aggregate(stages);
  create_index("{k: 1}");
  BOOST_TEST((aggregate(stages) == without_index));
  BOOST_TEST(documents_examined(stages) < 3 * rows);
}

BOOST_AUTO_TEST_CASE(what_does_not_depend_on_the_outer_document_is_read_once) {
  BOOST_TEST(documents_examined("{$limit: 9}, {$lookup: {from: 'c', pipeline: [{$sortByCount: '$k'}], as: 'r'}}") ==
             9 + rows);
  BOOST_TEST(documents_examined("{$limit: 9}, {$lookup: {from: 'c', localField: '_id', foreignField: '_id', as: 'r', "
                                "pipeline: [{$lookup: {from: 'c', localField: 'k', foreignField: 'k', as: 's'}}]}}") ==
             9 + 9 + 2 * rows);
  BOOST_TEST(documents_examined("{$limit: 9}, {$graphLookup: {from: 'c', startWith: '$k', connectFromField: 'v', "
                                "connectToField: 'k', as: 'r'}}") == 9 + 2 * rows);
}

BOOST_AUTO_TEST_CASE(a_variable_survives_the_stages_that_run_between_joined_documents) {
  BOOST_TEST(aggregate("{$match: {_id: 5}}, {$lookup: {from: 'c', let: {id: '$_id'}, as: 'r', pipeline: "
                       "[{$limit: 2}, {$project: {id: '$$id'}}]}}, {$unwind: '$r'}, "
                       "{$replaceWith: {$let: {vars: {other: 0}, in: '$r'}}}") ==
             value("[{_id: 0, id: 5}, {_id: 1, id: 5}]"));
}

BOOST_AUTO_TEST_CASE(an_unwound_join_may_exceed_the_size_of_a_document) {
  fill(20, [](int, bson::Builder& out) { out.add("text", std::string(1 << 20, 'x')); }, "large");
  const std::string join = "{$limit: 1}, {$lookup: {from: 'large', pipeline: [], as: 'r'}}";
  BOOST_TEST(error_from(command(join)) == ErrorCode::BSONObjectTooLarge);
  BOOST_TEST(aggregate(join + ", {$unwind: '$r'}, {$count: 'n'}") == value("[{n: 20}]"));
}

BOOST_AUTO_TEST_CASE(a_moving_window_agrees_with_computing_each_window_afresh) {
  for (const char* function : {"$sum", "$avg", "$min", "$max"}) {
    const std::string stages = fmt::format(
        "{{$setWindowFields: {{sortBy: {{k: 1}}, output: {{moved: {{{0}: '$v', window: {{range: [-3, -1]}}}}, "
        "values: {{$push: '$v', window: {{range: [-3, -1]}}}}}}}}}}, "
        "{{$match: {{$expr: {{$eq: ['$moved', {{{0}: '$values'}}]}}}}}}, {{$count: 'n'}}",
        function);
    BOOST_TEST(aggregate(stages) == value("[{n: 2000}]"), function);
  }
}

BOOST_AUTO_TEST_CASE(a_field_that_is_overwritten_unread_goes_to_the_end) {
  insert("{_id: -1, a: 1, b: 2}");
  const auto after = [&](const std::string& stage) {
    return aggregate("{$match: {_id: -1}}, " + stage + ", {$project: {_id: 0, a: 1, b: 1}}");
  };
  for (const std::string unread : {"2", "'$b'", "{$cond: [true, '$b', '$a']}", "{$ifNull: ['$b', 0, '$a']}",
                                   "{$cond: [{$or: ['$a', true]}, 2, 0]}"}) {
    BOOST_TEST(after("{$set: {a: " + unread + "}}") == value("[{b: 2, a: 2}]"), unread);
  }
  for (const std::string read : {"{$add: ['$a', 1]}", "{$getField: 'b'}"}) {
    BOOST_TEST(after("{$set: {a: " + read + "}}") == value("[{a: 2, b: 2}]"), read);
  }
  BOOST_TEST(after("{$lookup: {from: 'none', let: {b: '$b'}, pipeline: [{$match: {$expr: {$eq: ['$a', '$$b']}}}], "
                   "as: 'a'}}") == value("[{b: 2, a: []}]"));
}

BOOST_AUTO_TEST_CASE(a_sort_without_a_limit_sees_only_the_paths_that_are_needed) {
  run("{delete: 'c', deletes: [{q: {}, limit: 0}]}");
  insert("{_id: 1, a: [5, {y: 9}]}");
  insert("{_id: 2, a: {y: 3}}");
  const auto first_id = [&](const std::string& stages) {
    return at(aggregate("{$sort: {'a.y': 1}}, " + stages).as_document(), "0._id").as_int32();
  };
  const std::string unwind = "{$unwind: {path: '$u', preserveNullAndEmptyArrays: true}}, ";
  for (const bool is_indexed : {false, true}) {
    if (is_indexed) create_index("{'a.y': 1}");
    BOOST_TEST(first_id("{$project: {b: '$a.y'}}") == 2);
    BOOST_TEST(
        first_id("{$group: {_id: 0, ids: {$push: '$_id'}, y: {$max: '$a.y'}}}, {$project: {_id: {$first: '$ids'}}}") ==
        2);
    BOOST_TEST(first_id(unwind + "{$project: {'a.y': 1}}, {$limit: 2}") == 2);
    BOOST_TEST(first_id("{$project: {b: '$a.x'}}") == 1);
    BOOST_TEST(first_id("{$project: {b: '$a.y', c: '$a'}}") == 1);
    BOOST_TEST(first_id("{$project: {b: '$a.y'}}, {$limit: 2}") == 1);
    BOOST_TEST(first_id(unwind + "{$limit: 2}, {$project: {'a.y': 1}}") == 1);
    BOOST_TEST(first_id("{$skip: 0}, {$match: {z: null}}, {$limit: 2}, {$project: {'a.y': 1}}") == 1);
  }
}

BOOST_AUTO_TEST_CASE(every_stage_gets_the_fields_that_it_reads) {
  run("{update: 'c', updates: [{q: {}, u: [{$set: {list: ['$v', {k: '$k'}]}}], multi: true}]}");
  for (const std::string stage : {
           "{$match: {$or: [{'list.0': 3}, {list: {$elemMatch: {k: 7}}}, {$expr: {$eq: ['$v', 5]}}]}}",
           "{$match: {$jsonSchema: {required: ['v']}}}",
           "{$sort: {v: 1, 'list.k': -1}}",
           "{$set: {'list.r': '$v'}}, {$set: {r: '$list.r'}}",
           "{$replaceWith: {r: '$$CURRENT.v'}}",
           "{$unwind: {path: '$list', includeArrayIndex: 'r'}}",
           "{$group: {_id: '$k', r: {$top: {sortBy: {v: 1}, output: '$_id'}}}}",
           "{$bucket: {groupBy: '$k', boundaries: [0, 9], default: 9, output: {r: {$sum: '$v'}}}}",
           "{$bucketAuto: {groupBy: '$k', buckets: 2, output: {r: {$sum: '$v'}}}}",
           "{$facet: {r: [{$sortByCount: '$v'}], s: [{$count: 'n'}]}}",
           "{$lookup: {from: 'c', localField: 'list.0', foreignField: '_id', as: 'r'}}, {$unwind: '$r'}",
           "{$lookup: {from: 'c', let: {v: '$v'}, pipeline: [{$match: {$expr: {$eq: ['$k', '$$v']}}}], as: 'r'}}",
           "{$graphLookup: {from: 'c', startWith: '$v', connectFromField: 'z', connectToField: '_id', as: 'r'}}",
           "{$setWindowFields: {partitionBy: '$v', sortBy: {k: 1}, output: {r: {$rank: {}}}}}",
           "{$fill: {sortBy: {k: 1}, output: {v: {method: 'locf'}}}}, {$set: {r: '$v'}}",
           "{$densify: {field: 'k', partitionByFields: ['v'], range: {step: 50, bounds: 'partition'}}}",
           "{$redact: {$cond: ['$v', '$$KEEP', '$$PRUNE']}}",
       }) {
    const std::string rest = "{$limit: 60}, " + stage + ", {$project: {r: 1}}";
    // $redact needs whole documents.
    const bson::Value expected = aggregate("{$redact: '$$KEEP'}, " + rest);
    BOOST_TEST(!expected.as_array().empty(), stage);
    BOOST_TEST((aggregate(rest) == expected), stage);
  }
}

BOOST_AUTO_TEST_CASE(a_sort_holds_only_the_fields_that_are_needed) {
  run(fmt::format("{{update: 'c', updates: [{{q: {{}}, u: {{$set: {{pad: '{}'}}}}, multi: true}}]}}",
                  std::string(1000, 'x')));
  set_memory_budget(1 << 20);
  const auto keeping = [](const std::string& field) {
    return command("{$sort: {k: -1}}, {$skip: 1999}, {$project: {" + field + ": 1}}",
                   "cursor: {}, allowDiskUse: false");
  };
  BOOST_TEST(results(keeping("v")) == value("[{_id: 1500, v: 40}]"));
  BOOST_TEST(error_from(keeping("pad")) == ErrorCode::QueryExceededMemoryLimitNoDiskUseAllowed);
}

BOOST_AUTO_TEST_CASE(a_join_finds_rare_keys_beside_a_common_one_in_memory_and_on_disk) {
  fill(rows, [](int id, bson::Builder& out) { out.add("k", id < 100 ? id : 100); }, "other");
  for (const int budget : {100 << 20, 4096}) {
    set_memory_budget(budget);
    BOOST_TEST(aggregate("{$lookup: {from: 'other', localField: '_id', foreignField: 'k', as: 'r'}}, "
                         "{$sortByCount: {$size: '$r'}}") ==
               value("[{_id: 0, count: 1899}, {_id: 1, count: 100}, {_id: 1900, count: 1}]"));
  }
}

BOOST_AUTO_TEST_CASE(a_pipeline_reads_one_snapshot_across_collections_and_batches) {
  run("{insert: 'other', documents: [{_id: 'early'}]}");
  const bson::Document opened = run(command("{$limit: 1}, {$unionWith: 'other'}", "cursor: {batchSize: 1}"));
  run("{insert: 'other', documents: [{_id: 'late'}]}");
  const bson::Document more = run(fmt::format("{{getMore: {}L, collection: 'c'}}", at(opened, "cursor.id").as_int64()));
  BOOST_TEST(at(more, "cursor.nextBatch") == value("[{_id: 'early'}]"));
}

BOOST_AUTO_TEST_CASE(in_a_transaction_a_pipeline_sees_its_writes_and_may_not_write) {
  run("{insert: 'other', documents: [{_id: 0}], " + starting('a', 1) + "}");
  const std::string options = "cursor: {}, " + continuing('a', 1);
  BOOST_TEST(
      results(command("{$limit: 1}, {$lookup: {from: 'other', localField: '_id', foreignField: '_id', as: 'r'}}, "
                      "{$project: {r: 1}}",
                      options)) == value("[{_id: 0, r: [{_id: 0}]}]"));
  BOOST_TEST(error_from(command("{$out: 'copy'}", options)) == ErrorCode::OperationNotSupportedInTransaction);
}

BOOST_AUTO_TEST_CASE(out_that_fails_leaves_its_target_and_nothing_else) {
  create_index("{_id: 1, k: 1}", "unique: true");
  const bson::Value before = find();
  const int keys_before = count_keys(txn::KeySpace::Data);
  // The duplicate comes after several commits.
  BOOST_TEST(error_from(command("{$set: {_id: {$mod: ['$_id', 1999]}}}, {$out: 'c'}")) == ErrorCode::DuplicateKey);
  BOOST_TEST((find() == before));
  BOOST_TEST(count_keys(txn::KeySpace::Data) == keys_before);
  BOOST_TEST(count_keys(txn::KeySpace::Garbage) == 0);
}

BOOST_AUTO_TEST_CASE(out_keeps_indexes_and_options_and_lasts) {
  create_index("{k: 1}");
  run("{collMod: 'c', validator: {k: {$gte: 0}}}");
  const bson::Value indexes = results("{listIndexes: 'c'}");
  aggregate("{$match: {k: 3}}, {$project: {k: 1}}, {$out: 'c'}");
  reopen();
  BOOST_TEST(results("{listIndexes: 'c'}") == indexes);
  BOOST_TEST(results("{find: 'c', filter: {k: 3}, hint: {k: 1}}").as_array().size() == 4);
  BOOST_TEST(error_from("{insert: 'c', documents: [{k: -1}]}") == ErrorCode::DocumentValidationFailure);
  BOOST_TEST(count_keys(txn::KeySpace::Data) == 4 * 3);
}

BOOST_AUTO_TEST_CASE(a_change_that_would_break_a_view_is_refused) {
  run("{create: 'upper', viewOn: 'lower'}");
  BOOST_TEST(error_from("{create: 'lower', viewOn: 'c', pipeline: [{$unionWith: 'upper'}]}") ==
             ErrorCode::GraphContainsCycle);
  BOOST_TEST(error_from("{create: 'lower', viewOn: 'c', collation: {locale: 'fr'}}") ==
             ErrorCode::OptionNotSupportedOnView);
  run("{create: 'lower', viewOn: 'c', pipeline: [{$limit: 3}]}");
  BOOST_TEST(error_from("{collMod: 'lower', viewOn: 'c', pipeline: [{$nothing: 1}]}") == ErrorCode{40324});
  BOOST_TEST(run("{count: 'upper'}")["n"] == value("3"));
}

BOOST_AUTO_TEST_CASE(runaway_pipelines_get_clear_errors) {
  std::string nested;
  for (int depth = 0; depth < 21; ++depth) nested.insert(0, "{$unionWith: {coll: 'c', pipeline: [").append("]}}");
  BOOST_TEST(error_from(command(nested)) == ErrorCode::MaxSubPipelineDepthExceeded);
  BOOST_TEST(error_from(command("{$densify: {field: 'k', range: {step: 1e-9, bounds: 'full'}}}, {$count: 'n'}")) ==
             ErrorCode{5897900});
  BOOST_TEST(error_from(command("{$search: {}}")) == ErrorCode::NotImplemented);

  const std::string square = "{$lookup: {from: 'c', pipeline: [], as: 'r'}}, {$unwind: '$r'}, ";
  BOOST_TEST(error_from(command(square + square + square + "{$count: 'n'}", "cursor: {}, maxTimeMS: 1")) ==
             ErrorCode::MaxTimeMSExpired);

  set_memory_budget(4096);
  BOOST_TEST(error_from(command("{$graphLookup: {from: 'c', startWith: '$pad', connectFromField: 'pad', "
                                "connectToField: 'pad', as: 'r'}}")) == ErrorCode{40099});
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace sheaf::test
