// CSV, BSON and dumps, through `sheaf import`, `export` and `dump`.

#include <fmt/format.h>

#include "tests/shell/workplace.h"

namespace sheaf::test {
namespace {

struct WithFiles : Workplace {
  Outcome import_csv(const std::string& bytes, const std::string& flags = "") const {
    write("in.csv", bytes);
    return run("sheaf import data c in.csv --drop " + flags);
  }

  std::string without_ids() const { return run("sheaf export data c --relaxed --projection '{\"_id\": 0}'").output; }

  std::string documents_of(const std::string& bytes, const std::string& flags = "") const {
    const Outcome outcome = import_csv(bytes, flags);
    return outcome.status == 0 ? without_ids() : outcome.errors;
  }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(transfer, WithFiles)

BOOST_AUTO_TEST_CASE(csv_gives_the_same_documents_however_it_was_saved) {
  for (const char* saved :
       {"name,home.zip,home.floor\n\"a\nb\",01067,2\nc,10115,\n",
        "\xEF\xBB\xBFname,home.zip,home.floor\r\n\"a\r\nb\",01067,2\r\nc,10115,",
        "name;home.zip;home.floor\r\"a\rb\";01067;2\rc;10115;\r",
        "sep=|\nname|home.zip|home.floor\n\"a\nb\"|01067|2\nc|10115|\n",
        "\n\nname\thome.zip\thome.floor\t\n\t\t\t\n\"a\nb\"\t01067\t2\t\n\nc\t10115\t\t\n",
        "Tenants,,\nAs of May\n\nname, home.zip, home.floor\n\"a\nb\",\"01067\",\"2\"\nc,10115,\n"}) {
    BOOST_TEST(documents_of(saved) ==
               "{\"name\": \"a\\nb\", \"home\": {\"zip\": \"01067\", \"floor\": 2}}\n{\"name\": \"c\", \"home\": "
               "{\"zip\": \"10115\"}}\n");
  }
}

BOOST_AUTO_TEST_CASE(a_cell_is_a_number_only_if_nothing_is_lost) {
  BOOST_TEST(
      documents_of("a,b,c,d,e,f,g,h,i\n-7,5000000000,2.50,1e-05,99999999999999999999,12E3,+49,0.12345678901234567891,"
                   "5\" disk\n") ==
      R"({"a": -7, "b": 5000000000, "c": 2.5, "d": 1e-05, "e": "99999999999999999999", "f": "12E3", )"
      R"("g": "+49", "h": "0.12345678901234567891", "i": "5\" disk"})"
      "\n");
  BOOST_TEST(documents_of("a;b;c;d\n7;1,10;2031-03-09;yes\n",
                          "--decimal comma --column a=string --column b=decimal --column c=date --column d=bool") ==
             R"({"a": "7", "b": {"$numberDecimal": "1.10"}, "c": {"$date": "2031-03-09T00:00:00Z"}, "d": true})"
             "\n");
}

BOOST_AUTO_TEST_CASE(what_is_ambiguous_is_refused_with_the_option_that_settles_it) {
  CHECK_HOLDS(documents_of("a;b\n1,5;2\n"), "--decimal comma");
  CHECK_HOLDS(documents_of("a,b;c\n1,2;3\n"), "--delimiter");
  CHECK_HOLDS(documents_of("1,2\n3,4\n"), "--fields");
  CHECK_HOLDS(documents_of("1,A\n2,B\n"), "--fields");
  CHECK_HOLDS(documents_of("a;b\nA;1.200\nB;950\n"), "--decimal comma");
  BOOST_TEST(documents_of("a;b\n1.200;1\n1.5;2\n") == "{\"a\": 1.2, \"b\": 1}\n{\"a\": 1.5, \"b\": 2}\n");
  CHECK_HOLDS(documents_of("name\nSmith, John\nDoe, Jane\n"), "--header-line");
  CHECK_HOLDS(documents_of("Report:,Sales\n,\nname,qty\nA,1\n"), "line 3 looks like a header");
  CHECK_HOLDS(documents_of("_id,n\n6b35c88d88b8a080ac011664,1\n", "--upsert"), "--column _id=objectId");
  CHECK_HOLDS(documents_of("d\n2031-03-09 10:00:00\n", "--column d=date"), "utcDate");
  BOOST_TEST(documents_of("d\n2031-03-09 10:00:00\n", "--column d=utcDate") ==
             "{\"d\": {\"$date\": \"2031-03-09T10:00:00Z\"}}\n");
  CHECK_HOLDS(run("sheaf import data in.csv </dev/null").errors, "name the collection");
  CHECK_HOLDS(documents_of("a,a.b\n1,2\n"), "clashes");
  CHECK_HOLDS(documents_of("Sales, May\na,b,c\n1,2,3\n"), "--header-line");
  BOOST_TEST(documents_of("Sales, May\na,b,c\n1,2,3\n", "--header-line 2") == "{\"a\": 1, \"b\": 2, \"c\": 3}\n");
  BOOST_TEST(documents_of("1,2\n", "--fields x,y") == "{\"x\": 1, \"y\": 2}\n");
}

BOOST_AUTO_TEST_CASE(a_bad_row_is_reported_with_its_line) {
  const Outcome outcome =
      import_csv("a,b\n1,\"x\ny\"\n2\n3,\"q\"r\nfour,z\n5,caf\xE9\n6,z\n7,\"open\n", "--skip-bad --column a=int");
  for (const char* place : {"in.csv:4: the row has 1", "in.csv:5: text follows", "in.csv:6: in the column 'a'",
                            "in.csv:7: the text is not UTF-8", "in.csv:9: a quote"})
    CHECK_HOLDS(outcome.errors, place);
  BOOST_TEST(without_ids() == "{\"a\": 1, \"b\": \"x\\ny\"}\n{\"a\": 6, \"b\": \"z\"}\n");
}

BOOST_AUTO_TEST_CASE(exported_csv_runs_no_formula_and_reads_back) {
  const std::string documents =
      "{\"_id\": -1, \"=name\": \"=1+1\"}\n{\"_id\": 2, \"=name\": \"'@x\", \"home\": {\"city\": \"a,\\\"b\"}}\n";
  import(documents);
  run("sheaf export data c out.csv");
  BOOST_TEST(read("out.csv") == "_id,'=name,home.city\n-1,'=1+1,\n2,''@x,\"a,\"\"b\"\n");
  for (const char* name : {"out.csv", "out.tsv.gz", "out.bson", "out.json.gz"}) {
    BOOST_TEST(run(fmt::format("sheaf export data c {0} && sheaf import data c {0} --drop", name)).status == 0);
    BOOST_TEST(stored() == documents, name);
  }
  BOOST_TEST(run("sheaf export data c --type csv --fields home.city,_id --limit 1").output == "home.city,_id\n,-1\n");
}

BOOST_AUTO_TEST_CASE(a_field_may_be_a_value_in_one_row_and_a_document_in_another) {
  const std::string documents = "{\"_id\": 1, \"a\": 5}\n{\"_id\": 2, \"a\": {\"b\": 1}}\n";
  import(documents);
  BOOST_TEST(run("sheaf export data c out.csv && sheaf import data c out.csv --drop").status == 0);
  BOOST_TEST(stored() == documents);
}

BOOST_AUTO_TEST_CASE(a_file_that_was_cut_short_is_not_taken_for_whole) {
  import("{\"_id\": 1}\n{\"_id\": 2}");
  for (const char* ending : {"bson", "json.gz"}) {
    CHECK_HOLDS(
        run(fmt::format("sheaf export data c a.{0} && head -c -3 a.{0} > b.{0} && sheaf import data d b.{0} --drop",
                        ending))
            .errors,
        "cut short");
  }
}

BOOST_AUTO_TEST_CASE(text_that_is_not_utf8_is_reported_and_never_altered) {
  const std::string document("\x18\0\0\0\x10_id\0\1\0\0\0\2a\0\3\0\0\0x\xE9\0\0", 24);
  write("in.bson", document);
  run("sheaf import data c in.bson");
  for (const char* command : {"sheaf export data c", "sheaf export data c out.csv", "sheaf check data >&2"}) {
    const Outcome outcome = run(command);
    BOOST_TEST(outcome.status == 1);
    CHECK_HOLDS(outcome.errors, "the field \"a\"");
  }
  BOOST_TEST(run("sheaf export data c --type bson").output == document);
}

BOOST_AUTO_TEST_CASE(a_dump_keeps_options_indexes_and_documents_that_a_validator_would_now_refuse) {
  write("make.js", R"(db['a/b c'].insertOne({_id: 1, n: -1}); db['a/b c'].createIndex({n: 1}, {unique: true});
      db.runCommand({collMod: 'a/b c', validator: {n: {$gt: 0}}}); db.createView('v', 'a/b c', []);
      db.createCollection('s', {timeseries: {timeField: 't', metaField: 'm'}});
      db.s.insertOne({t: new Date(0), _id: 1, m: 1});
      db.createCollection('de', {collation: {locale: 'de', strength: 1}}); db.de.insertMany([{x: 'a'}, {x: 'A'}]);
      db.de.createIndex({x: 1}, {unique: true, collation: {locale: 'simple'}}); db.de.createIndex({y: 1});
      db['é'.repeat(50)].insertOne({}); db.createCollection('ü'.repeat(50), {timeseries: {timeField: 't'}});
      db['ü'.repeat(50)].insertOne({t: new Date(0)});)");
  write("show.js",
        "for (const {name, type, options} of db.getCollectionInfos()) printjson([name, options, db[name].find({}, "
        "{_id: 1}).toArray(), type == 'view' || db[name].getIndexes()])");
  const std::string before = run("sheaf data make.js show.js").output;
  BOOST_TEST(run("sheaf dump data out && sheaf import copy out && sheaf copy show.js").output == before);
  BOOST_TEST(run("sheaf import copy out/test --db other && sheaf copy --db other show.js").output == before);
  CHECK_HOLDS(run("sheaf import copy out").errors, "--drop");
  CHECK_HOLDS(run("touch out/UNFINISHED && sheaf import third out").errors, "a dump that failed");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace sheaf::test
