#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "engine/bson/json.h"
#include "engine/bson/sort_key.h"
#include "query/plan/rules/rules.h"
#include "query/service/instance.h"
#include "tests/query/plan/random_queries.h"
#include "tests/support/temporary_database.h"

namespace sheaf::test {
namespace {

constexpr int document_count = 300;

// Commands whose answers do not depend on the plan. Each sort ends in _id, and anything else is compared as a set.
class RandomCommands {
 public:
  explicit RandomCommands(std::uint64_t seed) : queries_(seed), random_(seed) {}

  // `a` holds anything, `b` any scalar, `g` one of a few values, and `u` a number of its own.
  std::string fields(int id) {
    std::string all[] = {"a: " + queries_.any_value(), "b: " + queries_.any_value(0), "g: " + group_value(),
                         fmt::format("u: {}{}", id * 7 % 1009, random_.pick({"", "", ".0", "L"}))};
    std::swap(all[random_.below(4)], all[random_.below(4)]);
    std::string joined = fmt::format("_id: {}", id);
    for (const std::string& field : all) joined += field[0] != 'u' && random_.one_in(6) ? "" : ", " + field;
    return '{' + joined + '}';
  }

  std::string filter() {
    switch (random_.below(8)) {
      case 0:
        return "{}";
      case 1:
        return fmt::format("{{g: {}}}", group_value());
      case 2:
        return fmt::format("{{g: {{$in: [{}, {}]}}, u: {{$mod: [2, 0]}}}}", group_value(), group_value());
      case 3:
        return fmt::format("{{{}: {}}}", random_.pick({"_id", "u"}), random_.below(document_count));
      case 4:
        return fmt::format("{{$and: [{{u: {{$gt: {}}}}}, {}]}}", random_.below(1009), queries_.filter(1));
      default:
        return queries_.filter();
    }
  }

  struct Command {
    std::string text;
    bool is_ordered = false;
  };

  Command next() {
    switch (random_.below(12)) {
      case 0:
      case 1:
        return {fmt::format("find: 'c', filter: {}, sort: {}, projection: {}, skip: {}, limit: {}", filter(), sort(),
                            projection(), random_.below(4), random_.pick({0, 0, 1, 5, 150})),
                true};
      case 2:
        return {fmt::format("find: 'c', filter: {}, projection: {}", filter(), projection())};
      case 3:
        return {fmt::format("count: 'c', query: {}, skip: {}, limit: {}", filter(), random_.below(3),
                            random_.pick({0, 0, 40}))};
      case 4:
        return {
            fmt::format("distinct: 'c', key: '{}', query: {}", random_.pick({"a", "a.x", "b", "g", "g"}), filter())};
      case 5:
      case 6:
        return {pipeline(match() + ", " + grouping())};
      case 7:
        return {pipeline(fmt::format("{{$match: {{_id: {{$lt: 12}}}}}}, {}, {}", join(), after_join()))};
      case 8:
        return {pipeline(fmt::format("{{$sample: {{size: {}}}}}, {{$count: 'n'}}", random_.below(20)))};
      case 9:
        return {
            pipeline(fmt::format("{}, {}, {}", random_.one_in(2) ? reshaping() : other_stage(), reshaping(), match()))};
      default:
        return {
            pipeline(fmt::format("{}, {}, {{$sort: {}}}, {{$skip: {}}}, {{$limit: 9}}, {{$project: {}}}", reshaping(),
                                 match(), sort(), random_.below(3), random_.pick({"{u: 1}", "{g: 1, _id: 0}"}))),
            true};
    }
  }

 private:
  static std::string pipeline(const std::string& stages) {
    return "aggregate: 'c', cursor: {}, pipeline: [" + stages + "]";
  }

  std::string group_value() { return random_.pick({"1", "1.0", "2", "3L", "'x'", "null"}); }
  std::string match() { return "{$match: " + filter() + "}"; }

  std::string sort() {
    const std::string direction = queries_.direction();
    if (random_.one_in(4)) return fmt::format("{{g: {0}, u: {0}, _id: {0}}}", direction);
    return fmt::format("{{{0}: {1}, _id: {1}}}", random_.pick({"a", "b", "g", "u"}), direction);
  }

  std::string projection() {
    return random_.pick(
        {"{}", "{_id: 1}", "{g: 1, u: 1, _id: 0}", "{b: 1}", "{u: 1, _id: 0}", "{a: 0}", "{a.x: 1, a.y: 1, _id: 0}"});
  }

  std::string reshaping() {
    return random_.pick({"{$set: {e: 1}}", "{$set: {a: '$b', b: '$a'}}", "{$set: {b: '$a.x'}}", "{$set: {a.y: '$g'}}",
                         "{$project: {a: 1, b: '$g', g: 1, u: 1}}", "{$project: {a.x: 1, b: 1, g: 1, u: 1}}",
                         "{$unset: 'a.y'}", "{$lookup: {from: 'c', localField: 'u', foreignField: '_id', as: 'j'}}"});
  }

  std::string other_stage() {
    return random_.pick({"{$unwind: '$a'}",
                         "{$unwind: {path: '$a.x', preserveNullAndEmptyArrays: true, includeArrayIndex: 'b'}}",
                         "{$unionWith: {coll: 'c', pipeline: [{$set: {b: 2}}]}}",
                         "{$setWindowFields: {partitionBy: '$b', sortBy: {u: 1}, output: {e: {$rank: {}}}}}",
                         "{$setWindowFields: {partitionBy: {k: '$a', l: '$g'}, output: {e: {$sum: 1}}}}",
                         "{$redact: {$cond: [{$eq: ['$y', 1]}, '$$PRUNE', '$$DESCEND']}}"});
  }

  // Which of several equal keys stands for a group is left open, so the key is dropped.
  std::string grouping() {
    const char* accumulators = random_.pick({"", ", v: {$first: '$u'}", ", v: {$last: '$$ROOT'}", ", v: {$sum: 1}",
                                             ", v: {$top: {sortBy: {u: 1}, output: '$_id'}}",
                                             ", v: {$bottom: {sortBy: {u: 1}, output: '$u'}}"});
    const bool needs_order = std::string_view(accumulators).find("st:") != std::string_view::npos;
    const std::string sorted =
        fmt::format("{{$sort: {{{0}u: {1}}}}}, ", random_.pick({"", "g: 1, ", "g: -1, "}), queries_.direction());
    const char* key = random_.pick({"'$g'", "'$g'", "'$b'", "'$a'", "'$a.x'", "{k: '$g'}", "{k: '$g', l: '$b'}"});
    const char* on_key =
        random_.pick({"{}", "{}", "{_id: {$gt: 1}}", "{_id: null}", "{_id.k: {$ne: 2}}", "{_id.k: {$exists: true}}"});
    return fmt::format("{}{{$group: {{_id: {}{}}}}}, {{$match: {}}}, {{$unset: '_id'}}", needs_order ? sorted : "", key,
                       accumulators, on_key);
  }

  std::string join() {
    const char* inner = random_.pick({"a", "a.x", "b", "g", "u"});
    const char* outer = random_.pick({"a", "b", "g", "u"});
    const char* rest =
        random_.pick({"{$sort: {_id: 1}}", "{$sort: {u: -1}}, {$limit: 2}", "{$match: {g: 1}}, {$sort: {u: 1}}"});
    if (random_.one_in(2)) {
      return fmt::format("{{$lookup: {{from: 'c', localField: '{}', foreignField: '{}', pipeline: [{}], as: 'j'}}}}",
                         outer, inner, rest);
    }
    const std::string test = fmt::format("{{{}: ['${}', '$$v']}}", random_.pick({"$eq", "$eq", "$lt", "$gte"}), inner);
    return fmt::format(
        "{{$lookup: {{from: 'c', let: {{v: '${}'}}, as: 'j', pipeline: [{}{{$match: {{$expr: {}}}}}, {}]}}}}", outer,
        random_.pick({"", "", "{$set: {e: 1}}, "}),
        random_.one_in(3) ? "{$or: [" + test + ", {$eq: ['$_id', '$$v']}]}" : test, rest);
  }

  std::string after_join() {
    return random_.pick(
        {"{$project: {j._id: 1}}", "{$unwind: '$j'}, {$match: {j.g: 2, g: {$ne: 1}}}",
         "{$match: {u: {$gt: 20}}}, {$unwind: {path: '$j', preserveNullAndEmptyArrays: true}}, {$match: {j.b: null}}"});
  }

  RandomQueries queries_;
  Random random_;
};

// As in MongoDB, where a stage puts a field that it overwrites depends on whether that field was needed.
std::string in_order_of_names(bson::ValueView row) {
  std::vector<bson::Field> fields(row.as_document().begin(), row.as_document().end());
  std::ranges::sort(fields, {}, &bson::Field::name);
  bson::Builder sorted;
  for (const bson::Field& field : fields) sorted.add(field);
  return std::string(sorted.finish_view().bytes());
}

struct VariedStore : TemporaryDatabase {
  explicit VariedStore(const txn::EngineOptions& options) : TemporaryDatabase(options) {}

  void use_plain_settings() {
    instance().parameters.disabled_rules = (std::int64_t{1} << query::all_rules().size()) - 1;
    instance().parameters.batch_rows = 1;
    instance().parameters.memory_budget_bytes = 100 << 20;
  }

  void use_random_settings(Random& random) {
    query::Parameters& parameters = instance().parameters;
    const std::uint64_t some = random.next() >> 32;
    parameters.disabled_rules = random.one_in(2) ? 0 : static_cast<std::int64_t>(some & random.next());
    parameters.batch_rows = random.pick({1, 2, 7, 128});
    parameters.large_collection = random.pick({1, 4096});
    parameters.memory_budget_bytes = random.pick({20'000, 100 << 20});
  }

  std::vector<std::string> answer(const RandomCommands::Command& command) {
    const std::string text = '{' + command.text + '}';
    if (command.text.starts_with("count")) return {bson::describe(run(text)["n"])};
    const bool is_distinct = command.text.starts_with("distinct");
    const bson::Value found = is_distinct ? at(run(text), "values") : results(text);
    std::vector<std::string> rows;
    for (const bson::ValueView row : found.as_array())
      rows.push_back(is_distinct                        ? bson::sort_key(row)
                     : command.text.starts_with("find") ? std::string(row.bytes())
                                                        : in_order_of_names(row));
    if (!command.is_ordered) std::ranges::sort(rows);
    return rows;
  }

  void note_rules(const RandomCommands::Command& command, std::set<std::string>& fired) {
    const bson::Document reply = run("{explain: {" + command.text + "}, verbosity: 'queryPlanner'}");
    const bson::Value names = at(
        reply, reply.contains("stages") ? "stages.0.$cursor.queryPlanner.rulesApplied" : "queryPlanner.rulesApplied");
    for (const bson::ValueView name : names.as_array()) fired.emplace(name.as_string());
  }
};

constexpr const char* indexes[][2] = {{"{g: 1, u: -1}", ""},
                                      {"{u: 1}", "unique: true"},
                                      {"{b: -1, _id: -1}", ""},
                                      {"{a: 1}", ""},
                                      {"{a.x: 1, a.y: 1}", ""},
                                      {"{g: 1, b: 1}", ""},
                                      {"{b: 1}", "sparse: true"},
                                      {"{$**: 1}", ""},
                                      {"{g: 1, a.$**: 1}", ""},
                                      {"{g: 'hashed', u: 1}", ""},
                                      {"{g: 1}", "collation: {locale: 'en'}"}};

}  // namespace

BOOST_AUTO_TEST_SUITE(plan_equivalence)

// The plain answer comes from a scan of the collection with no rule, one row at a time. SHEAF_PLAN_SEEDS makes it
// longer.
BOOST_AUTO_TEST_CASE(no_rule_index_or_setting_changes_an_answer_and_every_rule_fires) {
  const char* const given_seeds = std::getenv("SHEAF_PLAN_SEEDS");  // NOLINT(concurrency-mt-unsafe): no thread sets it.
  const std::uint64_t seeds = given_seeds != nullptr ? std::stoull(given_seeds) : 12;
  std::set<std::string> fired;
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    Random random(seed);
    RandomCommands commands(seed);
    txn::EngineOptions options;
    if (seed % 3 == 0) options.block_cache_bytes = options.key_table_bytes = options.page_cache_bytes = 1 << 16;
    VariedStore store(options);
    const auto add_indexes = [&] {
      for (const auto& [key, more] : indexes) {
        if (random.one_in(3)) store.create_index(key, more);
      }
    };
    add_indexes();
    const int count = seed % 6 == 5 ? 100 : document_count;
    for (int id = 0; id < count; ++id)
      store.run("{insert: 'c', documents: [" + commands.fields(id) + "], writeConcern: {w: 1}}");
    add_indexes();

    for (int round = 0; round < 150; ++round) {
      if (random.one_in(60)) store.reopen();  // Which flushes.
      const int id = static_cast<int>(random.below(count));
      store.run(fmt::format("{{update: 'c', updates: [{{q: {{_id: {}}}, u: {}}}], writeConcern: {{w: 1}}}}", id,
                            commands.fields(id)));
      const RandomCommands::Command command = commands.next();
      store.use_plain_settings();
      const std::vector<std::string> plain = store.answer(command);
      store.use_random_settings(random);
      BOOST_REQUIRE_MESSAGE(store.answer(command) == plain, "seed " << seed << ", without the rules "
                                                                    << store.instance().parameters.disabled_rules
                                                                    << ": " << command.text);
      store.note_rules(command, fired);
    }
    BOOST_TEST(store.run("{validate: 'c'}")["errors"] == value("[]"));
  }
  // search_equivalence_test.cpp has the answers of the rule for time series.
  VariedStore series(txn::EngineOptions{});
  series.run("{create: 'c', timeseries: {timeField: 't', metaField: 'm'}}");
  series.note_rules({"find: 'c', filter: {m.a: 1}"}, fired);
  for (const query::Rule& rule : query::all_rules())
    BOOST_TEST(fired.contains(std::string(rule.name)), rule.name << " fired");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace sheaf::test
