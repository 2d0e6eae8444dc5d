#include <pthread.h>

#include "engine/base/thread.h"
#include "tests/query/deep_input.h"
#include "tests/support/temporary_database.h"

namespace sheaf::test {
namespace {

// Sanitizers and unoptimised code make frames several times as large.
#ifdef NDEBUG
constexpr std::size_t kib = 1024;
#else
constexpr std::size_t kib = 8 * 1024;
#endif
constexpr std::size_t documented_stack = 512 * kib;  // See docs/library.md.

const std::string stages[] = {
    "{$set: {a: 1}}",
    "{$group: {_id: '$_id'}}",
    "{$sort: {a: 1}}",
    "{$skip: 1}, {$unionWith: 'c'}",
    "{$unwind: {path: '$a', preserveNullAndEmptyArrays: true}}",
    "{$redact: '$$DESCEND'}",
    "{$sample: {size: 1}}",
    "{$count: 'n'}",
    "{$sortByCount: '$a'}",
    "{$bucketAuto: {groupBy: '$a', buckets: 1}}",
    "{$lookup: {from: 'c', localField: '_id', foreignField: '_id', as: 'a'}}",
    "{$graphLookup: {from: 'c', startWith: 1, connectFromField: 'x', connectToField: 'x', as: 'a'}}",
    "{$setWindowFields: {partitionBy: '$_id', sortBy: {_id: 1}, output: {a: {$rank: {}}}}}",
    "{$densify: {field: '_id', range: {step: 1, bounds: 'full'}}}",
    "{$fill: {sortBy: {_id: 1}, output: {a: {method: 'locf'}}}}",
    "{$facet: {a: [{$count: 'n'}]}}",
};

// 1,000 stages.
std::string long_pipeline(const std::string& stage) { return listed(stage, stage.starts_with("{$skip") ? 500 : 1000); }

std::string aggregate(const std::string& pipeline, std::string_view cursor = "{}") {
  return fmt::format("{{aggregate: 'c', pipeline: {}, cursor: {}}}", pipeline, cursor);
}

// Commands that are nested about as deeply as a request may be.
std::vector<std::string> deep_commands() {
  const std::string document = nested("{a: ", "1", "}", 178);
  const std::string path = "'a" + repeated(".a", 177) + "'";
  std::vector<std::string> commands = {
      fmt::format("{{insert: 'd', documents: [{0}, {0}]}}", document),
      "{createIndexes: 'd', indexes: [{key: {'$**': 1}, name: 'all'}, {key: {a: 1}, name: 'a'}]}",
      fmt::format("{{find: 'd', filter: {0}, projection: {0}, sort: {{a: 1}}}}", document),
      fmt::format("{{update: 'd', updates: [{{q: {{{0}: 1}}, u: {{$inc: {{{0}: 1}}}}}}]}}", path),
      fmt::format("{{aggregate: 'd', pipeline: [{{$redact: '$$DESCEND'}}, {{$set: {}}}], cursor: {{}}}}", document),
      aggregate(nested("[{$lookup: {from: 'c', as: 'a', pipeline: ",
                       "[{$set: {a: " + nested("{$abs: ", "'$_id'", "}", 130) + "}}]", "}}]", 20)),
  };
  for (const std::string& filter : {
           nested("{$nor: [{b: 1}, ", "{a: 1}", "]}", 96),
           nested("{$or: [{b: 1}, {c: 1, $or: [{b: 2}, ", "{a: 1}", "]}]}", 48),
           nested("{a: {$elemMatch: ", "{a: 1}", "}}", 96),
           "{a: " + nested("{$not: ", "{$gt: 1}", "}", 192) + "}",
           "{$jsonSchema: " + nested("{not: ", "{}", "}", 192) + "}",
           "{$expr: " + nested("{$abs: ", "'$b'", "}", 192) + "}",
           "{$expr: " + nested("{$toString: ", "'$b'", "}", 192) + "}",
           "{$expr: " + nested("{$max: ", "'$a'", "}", 192) + "}",
           "{$expr: " + nested("{a: ", "'$a'", "}", 192) + "}",
           "{$expr: " + nested("[", "'$a'", "]", 192) + "}",
           "{$expr: " + nested("{$let: {vars: {}, in: ", "'$a'", "}}", 96) + "}",
           "{a: {$regex: '" + nested("(", "a", ")*", 240) + "'}}",
       }) {
    commands.push_back(fmt::format("{{explain: {{find: 'd', filter: {}}}}}", filter));
    commands.push_back(fmt::format("{{find: 'd', filter: {}}}", filter));
  }
  commands.push_back(
      "{collMod: 'd', validator: {$jsonSchema: " + nested("{properties: {a: ", "{type: 'string'}", "}}", 88) + "}}");
  commands.push_back("{validate: 'd'}");
  return commands;
}

// document() stops at 100 levels. This reads the members of one container, and hands only scalars to value().
void read_members(std::string_view& text, bool has_names, bson::Builder& out) {
  const auto take = [&](std::size_t size) {
    const std::string_view taken = text.substr(0, size);
    text.remove_prefix(size);
    text.remove_prefix(std::min(text.find_first_not_of(" ,:"), text.size()));
    return taken;
  };
  const auto take_token = [&] { return take(text[0] == '\'' ? text.find('\'', 1) + 1 : text.find_first_of(",:]}")); };
  for (take(1); text[0] != '}' && text[0] != ']';) {
    std::string_view name = has_names ? take_token() : "";
    if (name.starts_with('\'')) name = name.substr(1, name.size() - 2);
    if (text[0] == '{' || text[0] == '[') {
      const bool is_document = text[0] == '{';
      read_members(text, is_document, out.open(name, is_document ? bson::Type::Document : bson::Type::Array));
      out.close();
    } else {
      out.add(name, value(take_token()));
    }
  }
  take(1);
}

bson::Document deep_document(std::string_view text) {
  bson::Builder out;
  read_members(text, true, out);
  return out.finish();
}

struct Stacks : TemporaryDatabase {
  Stacks() { insert("{_id: 1}"); }

  // Runs a command on a thread with this much stack.
  ErrorCode error_with(std::size_t stack_bytes, const std::string& text) {
    const bson::Document command = deep_document(text);
    ErrorCode outcome{};
    std::function<void()> work = [&] { outcome = error_of([&] { run(command); }); };
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack_bytes);
    pthread_t thread{};
    const auto start = [](void* function) -> void* {
      (*static_cast<std::function<void()>*>(function))();
      return nullptr;
    };
    BOOST_REQUIRE(pthread_create(&thread, &attributes, start, &work) == 0);
    pthread_join(thread, nullptr);
    pthread_attr_destroy(&attributes);
    return outcome;
  }

  void check_runs_or_is_refused(std::size_t stack_bytes, const std::string& command) {
    const ErrorCode outcome = error_with(stack_bytes, command);
    BOOST_TEST((outcome == no_error || outcome == ErrorCode::Overflow), outcome << " from " << command.substr(0, 120));
  }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(stacks, Stacks)

BOOST_AUTO_TEST_CASE(the_deepest_documents_filters_and_expressions_fit_the_documented_stack) {
  for (const std::string& command : deep_commands()) {
    BOOST_TEST(error_with(documented_stack, command) == no_error, command.substr(0, 120));
  }
}

BOOST_AUTO_TEST_CASE(long_pipelines_of_any_stage_fit_the_stacks_that_are_documented_for_them) {
  for (const std::string& stage : stages) {
    BOOST_TEST(error_with(1024 * kib, aggregate("[" + long_pipeline(stage) + "]")) == no_error, stage);
    const std::string shorter = listed(stage, stage.starts_with("{$skip") ? 125 : 250);
    BOOST_TEST(error_with(documented_stack, aggregate("[" + shorter + "]")) == no_error, stage);
  }
}

BOOST_AUTO_TEST_CASE(a_pipeline_too_long_for_the_stack_gets_an_error) {
  // The first stage runs deepest, and itself needs as much as any can.
  const std::string first = "{$set: {b: " + nested("{$abs: ", "'$_id'", "}", 192) + "}}";
  for (const std::string& stage : stages) {
    const std::string rest = listed(stage, stage.starts_with("{$skip") ? 499 : 999);
    check_runs_or_is_refused(documented_stack, aggregate(fmt::format("[{}, {}]", first, rest)));
  }
  BOOST_TEST(error_with(256 * 1024, aggregate(longest_pipeline("{$group: {_id: 1}}"))) == ErrorCode::Overflow);
}

BOOST_AUTO_TEST_CASE(the_longest_pipeline_fits_a_thread_of_the_server) {
  BOOST_TEST(error_with(Thread::stack_bytes / 1024 * kib, aggregate(longest_pipeline(stages[8]))) == no_error);
}

BOOST_AUTO_TEST_CASE(a_long_pipelines_cursor_can_be_closed_on_a_small_stack) {
  for (int view = 0; view < 4; ++view) {
    run(fmt::format("{{create: 'v{}', viewOn: '{}', pipeline: [{}]}}", view,
                    view == 0 ? "c" : fmt::format("v{}", view - 1), long_pipeline(stages[12])));
  }
  const std::int64_t id = at(run("{find: 'v3', batchSize: 0}"), "cursor.id").as_int64();

  BOOST_TEST(error_with(64 * kib, fmt::format("{{killCursors: 'v3', cursors: [{}L]}}", id)) == no_error);
}

BOOST_AUTO_TEST_CASE(a_stack_smaller_than_documented_runs_ordinary_commands_and_refuses_deep_ones) {
  BOOST_TEST(error_with(128 * kib, aggregate("[" + listed(stages[10], 20) + "]")) == no_error);
  for (const std::string& command : deep_commands()) check_runs_or_is_refused(128 * kib, command);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace sheaf::test
