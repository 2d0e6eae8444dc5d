#include "query/lang/expr/expression.h"

#include "query/lang/expr/accumulator.h"
#include "tests/support/documents.h"

namespace sheaf::query {
namespace {

using bson::Value;
using test::document;
using test::error_of;
using test::value;

// `expected` is a value, "missing", or "error" and a code.
struct Case {
  std::string_view expression;
  std::string_view expected;
  std::string_view input = "{}";
};

struct Evaluator {
  Value evaluate(std::string_view expression, std::string_view input = "{}") {
    return parse_expression(value(expression), scope)->evaluate(document(input), environment).owned();
  }

  // `inputs` is an array of documents.
  Value accumulate(std::string_view specification, std::string_view inputs, bson::ValueView key = {}) {
    const bson::Document fields = document(specification);
    const Accumulator accumulator = Accumulator::parse(fields.front().name, fields.front().value, scope);
    const auto state = accumulator.start(key, environment);
    const Value documents = value(inputs);
    for (const bson::ValueView each : documents.as_array()) {
      state->add(accumulator.input(each.as_document(), environment));
      state->result();  // Asking midway must not change the end.
    }
    return state->result();
  }

  static void check_outcome(const Case& row, const std::function<Value()>& run) {
    BOOST_TEST_CONTEXT(row.expression << " on " << row.input) {
      Value result;
      const ErrorCode error = error_of([&] { result = run(); });
      const bool fails = row.expected.starts_with("error ");
      BOOST_TEST(error == (fails ? ErrorCode{value(row.expected.substr(6)).as_int32()} : test::no_error));
      BOOST_TEST(result == (fails || row.expected == "missing" ? Value() : value(row.expected)));
    }
  }

  void check(std::initializer_list<Case> cases) {
    for (const Case& row : cases) check_outcome(row, [&] { return evaluate(row.expression, row.input); });
  }

  CompileScope scope;
  Interrupt interrupt;
  Environment environment{.interrupt = &interrupt};
};

BOOST_FIXTURE_TEST_SUITE(expressions, Evaluator)

BOOST_AUTO_TEST_CASE(paths_and_variables_find_their_values) {
  check({
      {"'$a.b'", "[1, [2]]", "{a: [{b: 1}, 5, [{b: 9}], {b: [2]}, {}]}"},
      {"'$a.b'", "missing", "{a: null}"},
      {"['$x', {y: '$x', z: '$$ROOT.a'}]", "[null, {z: 1}]", "{a: 1}"},
      {"{$let: {vars: {CURRENT: '$a'}, in: '$b'}}", "5", "{a: {b: 5}}"},
      {"{$let: {vars: {x: '$a', y: {$let: {vars: {z: 2}, in: '$$z'}}}, in: ['$$x', '$$y']}}", "[1, 2]", "{a: 1}"},
      {"{$let: {vars: {x: 1, y: '$$x'}, in: 1}}", "error 17276"},
      {"{$let: {vars: {Upper: 1}, in: 1}}", "error 9"},
      {"{$map: {input: [[1, 2], [3]], as: 'r', in: {$map: {input: '$$r', in: {$size: '$$r'}}}}}", "[[2, 2], [1]]"},
      {"{$filter: {input: [0, 1, 2, 3], cond: '$$this', limit: 2}}", "[1, 2]"},
      {"{$reduce: {input: [1, 2, 3], initialValue: 0, in: {$add: ['$$value', '$$this']}}}", "6"},
      {"{$eq: ['$$NOW', '$$NOW']}", "true"},
      {"'$a..b'", "error 15998"},
      {"{$nope: 1}", "error 168"},
      {"{$function: {}}", "error 238"},
  });
  BOOST_TEST(scope.variables.empty());
}

BOOST_AUTO_TEST_CASE(callers_can_add_variables) {
  define_constants(document("{two: {$add: [1, 1]}}"), scope, environment);
  environment.bind(scope.declare("row"), value("{n: 5}"));

  BOOST_TEST(evaluate("{$multiply: ['$$two', '$$row.n']}") == value("10"));
  BOOST_TEST(parse_expression(value("['$$two']"), scope)->constant() != nullptr);
  BOOST_TEST(parse_expression(value("['$$row']"), scope)->constant() == nullptr);
  BOOST_TEST(error_of([&] { define_constants(document("{x: '$a'}"), scope, environment); }) == ErrorCode{4890500});
}

BOOST_AUTO_TEST_CASE(folding_decides_which_errors_surface) {
  check({
      {"{$cond: ['$a', 1, {$divide: [1, '$zero']}]}", "1", "{a: true, zero: 0}"},
      {"{$cond: ['$a', 1, {$divide: [1, 0]}]}", "error 2", "{a: true}"},
      {"{$and: [{$divide: [1, '$zero']}, false]}", "false", "{zero: 0}"},
      {"{$switch: {branches: [{case: false, then: {$divide: [1, 0]}}], default: 7}}", "7"},
      {"{$switch: {branches: [{case: '$a', then: 1}]}}", "error 40066"},
      {"{$dateAdd: {startDate: '$a', unit: 'days', amount: 1}}", "error 9"},
  });
}

BOOST_AUTO_TEST_CASE(arithmetic_keeps_exact_types) {
  check({
      {"{$add: [2147483647, 1]}", "2147483648L"},
      {"{$add: [2147483647, 1, -1]}", "2147483647"},
      {"{$add: [9223372036854775807L, 1]}", "9223372036854775808.0"},
      {"{$add: [0.1, 1D]}", "1.100000000000000D"},
      {"{$add: [1.5, Date(0)]}", "Date(2)"},
      {"{$add: [1, '2']}", "error 14"},
      {"{$subtract: [Date(5), Date(2)]}", "3L"},
      {"{$multiply: [65536, 65536]}", "4294967296L"},
      {"{$mod: [-9223372036854775808L, -1]}", "0L"},
      {"{$pow: [2, 31]}", "2147483648L"},
      {"{$pow: [2, -1]}", "0.5"},
      {"{$pow: [2D, 3]}", "8.000000000000000000000000000000000D"},
      {"{$round: [2.675, 2]}", "2.67"},
      {"{$round: [1250, -2]}", "1200"},
      {"{$trunc: [9.999D, 2]}", "9.99D"},
      {"{$log: [100D, 10]}", "2D"},
      {"{$sqrt: -1}", "error 28714"},
      {"{$bitXor: [-1L, 1]}", "-2L"},
      {"{$sum: [[1e16, 1.0, 1.0]]}", "10000000000000002.0"},
  });
}

BOOST_AUTO_TEST_CASE(strings_count_bytes_or_code_points) {
  check({
      {"{$concat: ['a', '$x']}", "null"},
      {"{$toUpper: 'café'}", "'CAFé'"},
      {"{$substrCP: ['中文ok', 1, 2]}", "'文o'"},
      {"{$substrBytes: ['中文', 1, 2]}", "error 28656"},
      {"{$substrBytes: ['hello', 2D, -1]}", "'llo'"},
      {"{$indexOfCP: ['中文中文', '中', 1]}", "2"},
      {"{$split: [',a,', ',']}", "['', 'a', '']"},
      {"{$trim: {input: '«a»', chars: '»«'}}", "'a'"},
      {"{$replaceAll: {input: 'ab', find: '', replacement: '-'}}", "'-a-b-'"},
      {"{$regexFind: {input: 'éb', regex: '(a)|(b)'}}", "{match: 'b', idx: 1, captures: [null, 'b']}"},
      {"{$size: {$regexFindAll: {input: 'éaé', regex: '$r', options: 'i'}}}", "2", "{r: 'É'}"},
  });
}

BOOST_AUTO_TEST_CASE(arrays_sets_and_documents_are_reshaped) {
  check({
      {"{$arrayElemAt: [[1, 2], -3]}", "missing"},
      {"{$slice: [[1, 2, 3], -9, 2]}", "[1, 2]"},
      {"{$range: [5, 0, -2]}", "[5, 3, 1]"},
      {"{$sortArray: {input: [{v: 1}, {v: 2}, {}], sortBy: {v: -1}}}", "[{v: 2}, {v: 1}, {}]"},
      {"{$zip: {inputs: [[1, 2], [3]], useLongestLength: true, defaults: [0, 9]}}", "[[1, 3], [2, 9]]"},
      {"{$setUnion: [[2, 1.0], [1]]}", "[1.0, 2]"},
      {"{$setIntersection: [[1, 2.0], [2L]]}", "[2L]"},
      {"{$setDifference: [[3, 1, 3, 2], [1.0]]}", "[3, 2]"},
      {"{$in: ['$a', {$range: [0, 100]}]}", "true", "{a: 50.0}"},
      {"{$maxN: {input: [1, 1.0, null, 5], n: 3}}", "[5, 1.0, 1]"},
      {"{$arrayToObject: [[['x', 1], ['y', 2], ['x', 3]]]}", "{x: 3, y: 2}"},
      {"{$setField: {field: 'x', input: {x: 1, y: 2}, value: '$$REMOVE'}}", "{y: 2}"},
      {"{$getField: 'a.b'}", "1", "{'a.b': 1}"},
  });
}

BOOST_AUTO_TEST_CASE(the_collation_applies_to_comparisons_and_sets) {
  scope.collator = bson::Collator::parse(document("{locale: 'en', strength: 2}"));
  environment.collator = scope.collator.get();
  check({
      {"{$eq: ['a', 'A']}", "true"},
      {"{$setUnion: ['$a']}", "['a', 'B']", "{a: ['B', 'a', 'A']}"},
      {"{$setIsSubset: [['A'], ['a']]}", "true"},
  });
}

BOOST_AUTO_TEST_CASE(conversions_refuse_what_does_not_fit) {
  check({
      {"{$toInt: -2.9}", "-2"},
      {"{$toInt: ' 42'}", "error 241"},
      {"{$toDecimal: '1e5.5'}", "error 241"},
      {"{$toDecimal: 2.5}", "2.50000000000000D"},
      {"{$toString: 1e16}", "'1e+16'"},
      {"{$toDate: {$toObjectId: 'ffffffff0000000000000000'}}", "Date(-1000)"},
      {"{$toString: {$toUUID: '00000000-0000-4000-8000-00000000000A'}}", "'00000000-0000-4000-8000-00000000000a'"},
      {"{$binarySize: {$convert: {input: 'aGk=', to: 'binData', format: 'base64'}}}", "2"},
      {"{$convert: {input: 1e10, to: 'int', onError: 'big'}}", "'big'"},
      {"{$convert: {input: 1, to: 'integer', onError: 0}}", "error 2"},
      {"{$toHashedIndexKey: 'a'}", "2780795045148116090L"},
  });
}

// In 2024 New York's clocks went forward at 1710054000000 and back at 1730613600000.
BOOST_AUTO_TEST_CASE(dates_follow_the_calendar_and_the_zone) {
  check({
      {"{$hour: {date: Date(1710054000000), timezone: 'America/New_York'}}", "3"},
      {"{$hour: {date: Date(0), timezone: 'PST'}}", "error 40485"},
      {"{$isoWeekYear: Date(-1)}", "1970L"},
      {"{$dateFromParts: {year: 2024, month: 3, day: 10, hour: 2, timezone: 'America/New_York'}}",
       "Date(1710054000000)"},
      {"{$dateAdd: {startDate: Date(1706659200000), unit: 'month', amount: 1}}", "Date(1709164800000)"},
      {"{$dateAdd: {startDate: Date(1730700000000), unit: 'day', amount: -1, timezone: 'America/New_York'}}",
       "Date(1730613600000)"},
      {"{$dateAdd: {startDate: Date(-1), unit: 'second', amount: 2}}", "Date(999)"},
      {"{$dateDiff: {startDate: Date(-1), endDate: Date(0), unit: 'year'}}", "1L"},
      {"{$dateTrunc: {date: Date(1710510330123), unit: 'week', binSize: 2}}", "Date(1710028800000)"},
      {"{$dateToString: {date: Date(0), format: '%b %d %H:%M %z', timezone: '-0330'}}", "'Dec 31 20:30 -0330'"},
      {"{$dateFromString: {dateString: '2020-53-7', format: '%G-%V-%u'}}", "Date(1609632000000)"},
      {"{$toDate: '1970-01-01T08:00:00.5+08:00'}", "Date(500)"},
      {"{$toDate: 'Jan 2nd, 1970 1:00 AM'}", "Date(90000000)"},
      {"{$toDate: '1970-01-01 N'}", "Date(3600000)"},
      {"{$toDate: '2024-02-30'}", "error 241"},
      {"{$toDate: '2024-02-32'}", "error 241"},
  });
}

BOOST_AUTO_TEST_CASE(a_runaway_value_is_an_error) {
  check({
      {"{$range: [0, 100000000]}", "error 146"},
      {"{$reduce: {input: {$range: [0, 40]}, initialValue: 'a', in: {$concat: ['$$value', '$$value']}}}",
       "error 16493"},
      {"{$reduce: {input: {$range: [0, 9999]}, initialValue: 1, in: ['$$value']}}", "error 15"},
  });
}

BOOST_AUTO_TEST_CASE(an_interrupt_stops_a_loop) {
  interrupt.trigger(ErrorCode::Interrupted);
  check({{"{$map: {input: {$range: [0, '$n']}, in: 1}}", "error 11601", "{n: 1000}"}});
}

BOOST_AUTO_TEST_CASE(accumulators_treat_null_and_missing_by_their_own_rules) {
  constexpr std::string_view holes = "[{}, {v: 3}, {v: null}, {v: 1}, {v: 'a'}, {v: 3.0}]";
  const Case cases[] = {
      {"{$sum: '$v'}", "7.0", holes},
      {"{$sum: '$v'}", "9223372036854775807L", "[{v: 9223372036854775807L}, {v: 1}, {v: -1}]"},
      {"{$sum: '$v'}", "1.30D", "[{v: 0.30D}, {v: 1}]"},
      {"{$avg: '$v'}", "null", "[{}]"},
      {"{$count: {}}", "6", holes},
      {"{$stdDevPop: '$v'}", "1.0", "[{v: 1}, {v: 3}]"},
      {"{$first: '$v'}", "null", holes},
      {"{$min: '$v'}", "1", holes},
      {"{$push: '$v'}", "[3, null, 1, 'a', 3.0]", holes},
      {"{$addToSet: '$v'}", "[3, null, 1, 'a']", holes},
      {"{$mergeObjects: '$$ROOT'}", "{a: 3, b: 2}", "[{a: 1, b: 2}, {a: 3}]"},
      {"{$firstN: {input: '$v', n: 2}}", "[null, 3]", holes},
      {"{$lastN: {input: '$v', n: 4}}", "[null, 1, 'a', 3.0]", holes},
      {"{$minN: {input: '$v', n: 2}}", "[1, 3]", holes},
      {"{$top: {sortBy: {v: -1}, output: '$v'}}", "'a'", holes},
      {"{$bottomN: {sortBy: {v: -1}, output: '$v', n: 3}}", "[1, null, null]", holes},
      {"{$percentile: {input: '$v', p: [0, 0.5], method: 'approximate'}}", "[1.0, 3.0]", holes},
      {"{$topN: {sortBy: {v: 1}, output: 1, n: 0}}", "error 5787908", "[]"},
      {"{$add: 1}", "error 15952", "[]"},
  };
  for (const Case& row : cases) check_outcome(row, [&] { return accumulate(row.expression, row.input); });
}

BOOST_AUTO_TEST_CASE(an_accumulator_takes_its_n_from_the_group_key) {
  BOOST_TEST(accumulate("{$firstN: {input: '$v', n: '$k'}}", "[{v: 1}, {v: 2}]", value("{k: 1}")) == value("[1]"));
}

BOOST_AUTO_TEST_CASE(a_state_reports_its_memory_and_has_a_limit) {
  const auto state = Accumulator::parse("$push", value("'$v'"), scope).start({}, environment);
  const Value megabyte(std::string(1 << 20, 'x'));
  state->add(megabyte);
  BOOST_TEST(state->memory_used() > megabyte.bytes().size());
  const auto add_too_much = [&] {
    for (int i = 0; i < 100; ++i) state->add(megabyte);
  };
  BOOST_TEST(error_of(add_too_much) == ErrorCode::ExceededMemoryLimit);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace sheaf::query
