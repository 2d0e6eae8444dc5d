#include "query/lang/common/regex.h"

#include <thread>

#include "query/service/instance.h"
#include "tests/query/deep_input.h"
#include "tests/support/temporary_database.h"

namespace sheaf::test {
namespace {

// Left alone, the searches of this text take from minutes to days, and none reaches the limit on backtracking.
std::string long_text() { return std::string(std::size_t{4} << 20, 'a') + "!b"; }

struct LongText : TemporaryDatabase {
  LongText() {
    fill(1, [](int /*id*/, bson::Builder& out) { out.add(long_text(), 1).add("s", long_text()); });
  }

  const std::string slow_find = "{find: 'c', filter: {s: {$regex: '(?=a*b)[ac]'}}}";

  bson::Value running_find() {
    for (;; std::this_thread::yield()) {
      bson::Value id = at(run("{currentOp: 1, 'command.find': 'c', $db: 'admin'}"), "inprog.0.opid");
      if (!id.is_missing()) return id;
    }
  }
};

}  // namespace

BOOST_AUTO_TEST_SUITE(regular_expressions)

BOOST_AUTO_TEST_CASE(one_match_obeys_the_time_limit_whatever_makes_it_slow) {
  const std::string text = long_text();
  for (const std::string& pattern : std::vector<std::string>{
           "(?=a*b)[ac]",                                   // Each starting position reads to the end.
           "^(?:(?=a*+!)a)*+c?b",                           // One starting position does so again and again.
           repeated("(a|.)", 16) + "[bc]{2}",               // Many ways to match, and no repetition.
           repeated("[ab]", 1500) + "[cd]",                 // Nothing but length.
           "(a{1000})\\1\\1\\1\\1\\1\\1\\1\\1[cd]",         // Back references.
           "(?=\\Qa\\E*b)[ac]",                             // Quoted.
           "(*UCP)(?=a*b)[ac]" + repeated("|xyzzy", 2500),  // Too large for a callout before each item.
       }) {
    const query::CompiledRegex regex(pattern, "");
    // Both interpreted and, after enough uses, as machine code.
    for (int use = 0; use < 40; ++use) {
      Interrupt interrupt;
      interrupt.set_time_limit(use % 39 == 0 ? 50 : 2);
      BOOST_TEST(error_of([&] { regex.matches(text, interrupt); }) == ErrorCode::MaxTimeMSExpired,
                 pattern.substr(0, 40));
    }
  }
}

BOOST_AUTO_TEST_CASE(a_long_subject_gives_the_same_match_as_a_short_one) {
  struct Case {
    std::string pattern;
    std::string_view subject, expected;
  };
  const std::string padding(std::size_t{1} << 20, '~');
  for (const Case& row : std::vector<Case>{
           {"a+?b{2,}|c", "aabbb", "aabbb"},
           {"(?i)(x|y)+\\1", "xyY", "xyY"},
           {"(?x) a + # one or more |\n b (?#*) ?", "aab", "aab"},
           {"\\Qa+|)\\E+b", "a+|))b", "a+|))b"},
           {"\\Q" + repeated("ab", 40), "ab", ""},
           {"[]*+|)]+\\*", "]|)*", "]|)*"},
           {"\\((?:[^()]++|(?R))*\\)", "(a(b)c)", "(a(b)c)"},
           {"(a)?(?(1)b+|c)(?(?=d)d|e)", "abbd", "abbd"},
           {"(?<=a|bc)d+(?!e)\\Kf", "bcddf", "f"},
           {"(*UCP)\\w+(*SKIP)!|é", "éa!", "éa!"},
           {"(?C1)é{2}\\X", "ééx", "ééx"},
           {repeated("no|", 100) + "(yes)", "yes", "yes"},
       }) {
    const query::CompiledRegex regex(row.pattern, "");
    Interrupt interrupt;
    for (const std::string& subject : {std::string(row.subject), std::string(row.subject) + repeated(padding, 15)}) {
      const auto found = regex.find(subject, interrupt);
      BOOST_TEST((found ? *found->front() : "") == row.expected, row.pattern);
    }
  }
}

BOOST_FIXTURE_TEST_CASE(every_place_that_takes_a_pattern_obeys_the_time_limit, LongText) {
  for (const std::string_view filter : {
           "{s: {$regex: '(?=a*b)[ac]'}}",
           "{s: {$in: [1, {$regularExpression: {pattern: '(?=a*b)[ac]', options: ''}}]}}",
           "{$expr: {$regexMatch: {input: '$s', regex: '(?=a*b)[ac]'}}}",
           "{$expr: {$regexFind: {input: '$s', regex: '(?=a*b)[ac]'}}}",
           "{$expr: {$regexFindAll: {input: '$s', regex: '(?=a*b)[ac]'}}}",
           "{$jsonSchema: {properties: {s: {pattern: '(?=a*b)[ac]'}}}}",
           "{$jsonSchema: {patternProperties: {'(?=a*b)[ac]': {}}}}",
           "{$jsonSchema: {additionalProperties: {}, patternProperties: {'(?=a*b)[ac]': {}}}}",
       }) {
    BOOST_TEST(error_from(fmt::format("{{find: 'c', filter: {}, maxTimeMS: 50}}", filter)) ==
               ErrorCode::MaxTimeMSExpired);
  }
  run("{collMod: 'c', validator: {s: {$regex: '(?=a*b)[ac]'}}}");
  BOOST_TEST(error_from("{update: 'c', updates: [{q: {}, u: {$set: {n: 1}}}], maxTimeMS: 50}") ==
             ErrorCode::MaxTimeMSExpired);
}

BOOST_FIXTURE_TEST_CASE(kill_op_and_shutdown_stop_a_match, LongText) {
  ErrorCode outcome{};
  std::jthread killed([&] { outcome = error_from(slow_find); });
  run(bson::Builder().add("killOp", 1).add("op", running_find()).add("$db", "admin").finish());
  killed.join();
  BOOST_TEST(outcome == ErrorCode::Interrupted);

  std::jthread stopped([&] { outcome = error_from(slow_find); });
  running_find();
  instance().begin_shutdown();
  stopped.join();
  BOOST_TEST(outcome == ErrorCode::InterruptedAtShutdown);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace sheaf::test
