#include <fmt/format.h>

#include <boost/test/unit_test.hpp>

#include "tests/shell/workplace.h"

// The program `sheaf`, as a user runs it. api_test.js tests its JavaScript.
namespace sheaf::test {
namespace {

BOOST_FIXTURE_TEST_CASE(it_does_not_depend_on_the_stack_limit, Workplace) {
  write("deep.js", R"(
    db.c.insertOne({});
    print(db.c.aggregate(Array(1000).fill({$sortByCount: '$a'})).toArray().length);
    try { (function recurse() { recurse(); recurse(); })(); } catch (error) { print(error.name); })");
  for (const std::string limit : {"64", "$(ulimit -Hs)"}) {
    BOOST_TEST(run("ulimit -s " + limit + "; sheaf data deep.js").output == "1\nRangeError\n");
  }
}

BOOST_FIXTURE_TEST_CASE(an_error_stops_a_file_and_names_its_line, Workplace) {
  write("a.js", "\xEF\xBB\xBFuse shop\r\nprint(db, {a: 1})\r\ndb.runCommand({nope: 1})\r\nprint('after')");
  const Outcome outcome = run("sheaf data a.js");
  BOOST_TEST(outcome.status == 1);
  BOOST_TEST(outcome.output == "shop { a: 1 }\n");
  CHECK_HOLDS(outcome.errors, "\na.js:3: MongoServerError[CommandNotFound]");
}

BOOST_FIXTURE_TEST_CASE(piped_input_runs_as_if_typed_and_remembers_a_failure, Workplace) {
  write("in", "const a = 1\rnope()\r\nconst a = [3,\n2]\na\n  .sort()\n");
  const Outcome outcome = run("sheaf data <in");
  BOOST_TEST(outcome.status == 1);
  BOOST_TEST(outcome.output == "[ 2, 3 ]\n");
  CHECK_HOLDS(outcome.errors, "\nstdin:2: ReferenceError");
}

BOOST_FIXTURE_TEST_CASE(json_output_holds_a_whole_cursor, Workplace) {
  const Outcome outcome = run("sheaf data --json=relaxed --eval 'db.c.insertOne({_id: 1}); db.c.find()'");
  BOOST_TEST(outcome.output == "[\n  {\n    \"_id\": 1\n  }\n]\n");
}

BOOST_FIXTURE_TEST_CASE(import_reads_every_layout_alike, Workplace) {
  for (const char* text : {"{\"_id\": 1}\n{\"_id\": \"}\"}\n", "\xEF\xBB\xBF{\"_id\": 1}\r\n\r\n{\"_id\": \"}\"}",
                           "{\n  \"_id\": 1\n}\n{\n  \"_id\": \"}\"\n}\n", "[\n{\"_id\": 1},\n{\"_id\": \"}\"}\n]"}) {
    BOOST_TEST(import(text).status == 0);
    BOOST_TEST(stored() == "{\"_id\": 1}\n{\"_id\": \"}\"}\n");
  }
}

BOOST_FIXTURE_TEST_CASE(import_names_the_cause_of_a_wrong_file_and_drops_nothing, Workplace) {
  import("{\"_id\": 1}");
  CHECK_HOLDS(import(std::string("\xFF\xFE{\0}\0", 6)).errors, "UTF-16");
  CHECK_HOLDS(import("{\"a\": \"caf\xE9\"}").errors, "in.json:1: the text is not UTF-8");
  CHECK_HOLDS(import("name,price\ntea,4\n").errors, "must be a JSON object");
  CHECK_HOLDS(import("").errors, "not dropped");
  BOOST_TEST(stored() == "{\"_id\": 1}\n");
}

BOOST_FIXTURE_TEST_CASE(a_bad_record_stops_an_import_or_is_skipped, Workplace) {
  const std::string text = "{\"_id\": 1}\n{\"_id\": 2\n{\"_id\": 1}\n{\"_id\": 4}\n";
  const Outcome stopped = import(text);
  BOOST_TEST(stopped.status == 1);
  CHECK_HOLDS(stopped.errors, "in.json:2: invalid JSON");
  CHECK_HOLDS(stopped.errors, "Stored 1 document in test.c. Record 2, on line 2, and all after it were not stored");
  BOOST_TEST(stored() == "{\"_id\": 1}\n");

  CHECK_HOLDS(import(text, "--skip-bad").errors, "in.json:3: E11000");
  BOOST_TEST(stored() == "{\"_id\": 1}\n{\"_id\": 4}\n");
}

BOOST_FIXTURE_TEST_CASE(import_reads_the_dates_of_rfc_3339, Workplace) {
  import(R"({"_id": 1, "a": {"$date": "2031-03-09T13:30:00.123456+05:30"}, "b": {"$date": "2031-03-09 03:00-0500"}})");
  BOOST_TEST(stored() ==
             R"({"_id": 1, "a": {"$date": "2031-03-09T08:00:00.123Z"}, "b": {"$date": "2031-03-09T08:00:00Z"}})"
             "\n");
  BOOST_TEST(import(R"({"a": {"$date": "2031-02-30T08:00:00Z"}})").status == 1);
}

BOOST_FIXTURE_TEST_CASE(export_then_import_keeps_every_type, Workplace) {
  write("a.js", R"(db.c.insertOne({i: 1, l: Long(1), d: Double(1), z: -0, n: NaN, m: NumberDecimal("1.10"), s: "é\0",
    at: new Date(-1), t: Timestamp(1, 2), u: UUID(), b: BinData(128, "AA=="), r: /a/i, c: Code("x"), y: BSONSymbol("y"),
    w: Code("x", {a: Long(1)}), lo: MinKey(), hi: MaxKey(), a: [null, true, {}]}))");
  write("b.js",
        R"(const types = c => EJSON.stringify(c.aggregate({$project: {t: {$map: {input: {$objectToArray: "$$ROOT"},
    in: [{$type: "$$this.v"}, "$$this"]}}}}).toArray()); print(db.c.countDocuments(), types(db.c) === types(db.d)))");
  const Outcome outcome =
      run("sheaf data a.js && sheaf export data c out && sheaf import data d out && sheaf data b.js");
  BOOST_TEST(outcome.output == "1 true\n");
}

BOOST_FIXTURE_TEST_CASE(compact_gives_space_back_unless_a_store_has_that_name, Workplace) {
  run("sheaf data --eval 'db.c.insertOne({_id: 1, pad: \"x\".repeat(1e6)})' && sheaf data --eval "
      "'db.c.deleteMany({})'");
  CHECK_HOLDS(run("sheaf compact data").errors, "Freed 100");
  CHECK_HOLDS(run("sheaf compact nothing").errors, "there is no data directory");
  BOOST_TEST(run("mv data compact && sheaf compact --eval 'db.getCollectionNames().length'").output == "1\n");
}

BOOST_FIXTURE_TEST_CASE(a_backup_opens_as_it_is_and_never_overwrites, Workplace) {
  import("{\"_id\": 1}");
  BOOST_TEST(run("sheaf backup data copy && sheaf export copy c --relaxed").output == "{\"_id\": 1}\n");
  CHECK_HOLDS(run("sheaf backup data copy").errors, "is not empty");
  CHECK_HOLDS(run("sheaf backup nothing other").errors, "there is no data directory");
}

BOOST_FIXTURE_TEST_CASE(a_damaged_log_is_refused_with_advice_that_works, Workplace) {
  import("{\"_id\": 1}");
  BOOST_TEST(run("sheaf check data").output == "test.c: 1 document, ok\n");
  run("sheaf data --eval 'db.c.insertOne({_id: 2})' && truncate -s 10 data/*.log");
  CHECK_HOLDS(run("sheaf check data").errors, "sheaf salvage");

  CHECK_HOLDS(run("sheaf salvage data rescued").output, "are lost");
  BOOST_TEST(run("sheaf export rescued c --relaxed").output == "{\"_id\": 1}\n");
}

BOOST_FIXTURE_TEST_CASE(top_names_a_hot_document_as_text, Served) {
  write("a.js", R"(db.c.insertOne({_id: "\x9B", v: 2}); db.c.updateOne({_id: "\x9B", v: 1}, {$inc: {v: 1}}))");
  const Outcome outcome = run(fmt::format("sheaf {0} a.js && sheaf top {0} -n 2 --interval 0.05", uri));
  CHECK_HOLDS(outcome.output, R"(  test.c "\x9B")");
  BOOST_TEST(outcome.output.find("test.c") == outcome.output.rfind("test.c"));  // Nothing happened in the second.
  CHECK_HOLDS(run("sheaf top data").errors, "there is no data directory");
}

BOOST_FIXTURE_TEST_CASE(a_password_is_asked_for_and_never_shown, Served) {
  run("sheaf " + uri + R"(/test --eval 'db.createUser({user: "ada", pwd: "hunter2", roles: []})')");
  Terminal terminal(in_folder("exec sheaf " + uri + "/test -u ada"));
  terminal.read_through("Enter password: ");
  BOOST_TEST(terminal.enter("hunter2").find("hunter2") == std::string::npos);
  CHECK_HOLDS(terminal.enter("db.runCommand('connectionStatus')"), "user: 'ada'");

  const std::string listing = R"js( --eval 'print(process.argv, fs.readFileSync("/proc/self/cmdline", "utf8"))')js";
  BOOST_TEST(run("sheaf " + uri + "/test -u ada -p hunter2" + listing + " | grep -c hunter2").output == "0\n");
}

BOOST_FIXTURE_TEST_CASE(a_second_shell_attaches_to_the_first, AtThePrompt) {
  terminal.enter("db.c.insertOne({})");
  BOOST_TEST(run("sheaf data --eval 'db.c.countDocuments()'").output == "1\n");
}

BOOST_FIXTURE_TEST_CASE(every_subcommand_attaches_to_a_server_by_its_directory, Served) {
  BOOST_TEST(run("echo '{\"_id\": 1}' | sheaf import served c && sheaf export served c --relaxed").output ==
             "{\"_id\": 1}\n");
  for (const char* command :
       {"check served", "backup served copy", "dump served out", "compact served", "top served -n 1"}) {
    BOOST_TEST(run(fmt::format("sheaf {}", command)).status == 0, command);
  }
  CHECK_HOLDS(run("sheaf served --readOnly --eval 'db.c.drop()'").errors, "read-only");
  CHECK_HOLDS(run("sheafd --dbpath served --port 0").errors, "(sheafd). Attach");
}

BOOST_FIXTURE_TEST_CASE(attaching_takes_a_login_and_outlasts_a_killed_owner, Workplace) {
  const std::string start = "sheafd --dbpath data --port 0 --auth --fork --logpath log --pidfilepath pid >/dev/null";
  run("sheaf data --db admin --eval 'db.createUser({user: \"u\", pwd: \"p\", roles: [\"root\"]})'");
  BOOST_TEST(run(start + " && kill -9 $(cat pid) && flock data/SHEAF true && " + start).status == 0);
  CHECK_HOLDS(run("sheaf data --eval 'db.c.findOne()'").errors, "Unauthorized");
  BOOST_TEST(run("sheaf data -u u -p p --eval 'db.c.countDocuments()'").output == "0\n");
  BOOST_TEST(run("sheaf data --db admin --eval 'db.auth(\"u\", \"p\"); db.c.countDocuments()'").output == "0\n");
  BOOST_TEST(run("sheafd --dbpath data --shutdown").status == 0);
}

BOOST_FIXTURE_TEST_CASE(a_new_store_is_announced_and_a_failed_command_leaves_none, Workplace) {
  for (const char* failing :
       {"dump d", "restore d", "a/b --eval '('", "a --eval 'quit(3)'", "import a c missing.json"}) {
    BOOST_TEST(run(fmt::format("sheaf {} || ls", failing)).output == "errors\noutput\n", failing);
  }
  CHECK_HOLDS(run("sheaf data --eval 'db.c.insertOne({}); nonsense'").errors, "Created a new store in data");
  BOOST_TEST(run("sheaf data --eval 'db.hello().isWritablePrimary && db.getMongo().getDBs().totalSize > 0'").output ==
             "true\n");
}

BOOST_FIXTURE_TEST_CASE(reading_a_store_changes_none_of_its_bytes, Workplace) {
  import("{\"_id\": 1}");
  const std::string state = "ls -lA --full-time data; cat data/* | md5sum";
  const std::string before = run(state).output;
  BOOST_TEST(run("sheaf check data && sheaf export data c && sheaf dump data out && sheaf data --readOnly --eval "
                 "'db.c.find()'")
                 .status == 0);
  BOOST_TEST(run(state).output == before);
}

BOOST_FIXTURE_TEST_CASE(a_table_fits_the_terminal, AtThePrompt) {
  terminal.enter("db.c.insertOne(Object.fromEntries([...'abcdefghijklmnopqrst'].map(name => [name, 'x'.repeat(50)])))");
  const std::string shown = terminal.enter("db.c.find().table()");
  CHECK_HOLDS(shown, "│ xxxxxxx… │");
  CHECK_HOLDS(shown, "No room for: r, s, t");
}

BOOST_FIXTURE_TEST_CASE(the_prompt_completes_joins_lines_and_aligns_a_table, AtThePrompt) {
  terminal.enter("db.teas.insertMany([\r{_id: 1, name: '绿茶'},\r{_id: 2, name: '\\x1b[2J'}])");
  const std::string shown = terminal.enter("db.te\t.find({name:{$exi\t:true}}).tab\t()");
  CHECK_HOLDS(shown, "│   1 │ 绿茶    │\r\n│   2 │ \\x1B[2J │");
  CHECK_HOLDS(terminal.enter("db.teas.findOne({_id: 2}).name"), "\n\\x1B[2J\r\n");
}

BOOST_FIXTURE_TEST_CASE(ctrl_c_stops_a_statement_and_not_the_shell, AtThePrompt) {
  terminal.enter("const s = db.getMongo().startSession(), r = {$range: [0, 50000]}");
  for (const std::string endless :
       {"for (;;) try { db.c.findOne() } catch {}", "s.withTransaction(() => { for (;;); })", "sleep(1e9)",
        "db.aggregate([{$documents: [{r}]}, {$unwind: '$r'}, {$set: {r}}, {$unwind: '$r'}, {$count: 'n'}]).next()"}) {
    terminal.type("print(6 * 7); " + endless + "\r");
    terminal.read_through("42\r\n");
    terminal.type("\x03");
    CHECK_HOLDS(terminal.read_through("test> "), "Stopped by Ctrl-C");
    CHECK_HOLDS(terminal.enter("[db.c.countDocuments(), s.inTransaction()]"), "[ 0, false ]");
  }
}

BOOST_FIXTURE_TEST_CASE(the_history_outlives_the_shell_but_holds_no_password, AtThePrompt) {
  terminal.enter("40 + 2");
  terminal.enter("const uri = 'mongodb://ada:hunter2@127.0.0.1'");
  terminal.enter("db.auth('ada', 'hunter2')");
  BOOST_TEST(read("sheaf/history").find("hunter2") == std::string::npos);

  Terminal later(in_folder("NO_COLOR= exec sheaf :memory:"));
  later.read_through("test> ");
  CHECK_HOLDS(later.enter("\x10"), "\x1B[33m42\x1B[39m");  // Ctrl-P recalls a line. This one also shows colour.
}

}  // namespace
}  // namespace sheaf::test
