#include "sheaf/json.h"
#include "tests/api/fixture.h"

namespace sheaf::test {
namespace {

using namespace std::string_literals;

struct Member {
  std::uint64_t id = 0;
  std::string name;
  ObjectId badge;
  Date joined;
  Decimal balance;
  Binary avatar;
  std::vector<double> scores;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Member, id, name, badge, joined, balance, avatar, scores)

struct Point {
  int y = 0;
  int x = 0;
};
void to_json(nlohmann::ordered_json& json, const Point& point) { json = {{"y", point.y}, {"x", point.x}}; }
void from_json(const nlohmann::ordered_json& json, Point& point) { point = {json.at("y"), json.at("x")}; }

template <class Object>
concept Storable = requires(Object object) { to_document(object); };
static_assert(Storable<nlohmann::ordered_json> && Storable<Member> && !Storable<nlohmann::json>);
static_assert(!std::is_convertible_v<nlohmann::json, Document> && !std::is_convertible_v<nlohmann::json, Value>);
static_assert(!std::is_convertible_v<int*, Value> && !std::is_convertible_v<char, Value>);

bool is_exactly(const Document& made, std::string_view text) { return made.bson() == document(text).bytes(); }

std::string nested_json(int levels) {
  std::string text;
  for (int level = 0; level < levels; ++level) text += R"({"a":)";
  return text + "1" + std::string(levels, '}');
}

const char* const every_type =
    R"({"int": {"$numberInt": "1"}, "long": {"$numberLong": "1"}, "double": {"$numberDouble": "0.1"}, )"
    R"("zero": {"$numberDouble": "-0.0"}, "nan": {"$numberDouble": "NaN"}, "low": {"$numberDouble": "-Infinity"}, )"
    R"("decimal": {"$numberDecimal": "1.50"}, "id": {"$oid": "0123456789abcdef01234567"}, )"
    R"("old": {"$date": {"$numberLong": "-5"}}, "now": {"$date": {"$numberLong": "1700000000123"}}, )"
    R"("far": {"$date": {"$numberLong": "9000000000000000"}}, "text": "é\u0000\"", "list": [null, true, [], {}], )"
    R"("bytes": {"$binary": {"base64": "AAE=", "subType": "80"}}, "time": {"$timestamp": {"t": 4000000000, "i": 2}}, )"
    R"("regex": {"$regularExpression": {"pattern": "^a b", "options": "i"}}, "min": {"$minKey": 1}, )"
    R"("max": {"$maxKey": 1}, "code": {"$code": "f( \" );"}, "symbol": {"$symbol": "s"}, "gone": {"$undefined": true}, )"
    R"("scoped": {"$code": "g", "$scope": {"n": {"$numberInt": "1"}}}, "ref": {"$ref": "c", "$id": "x"}})";

}  // namespace

BOOST_AUTO_TEST_SUITE(documents)

BOOST_AUTO_TEST_CASE(braces_mean_a_document_and_array_an_array) {
  BOOST_CHECK(is_exactly({{"a", {{"$gt", 0}}}, {"b", {}}, {"c", {{"x", "y"}}}}, "{a: {$gt: 0}, b: {}, c: {x: 'y'}}"));
  BOOST_CHECK(is_exactly({{"a", array({{"b", 1}}, {}, array(), nullptr)}}, "{a: [{b: 1}, {}, [], null]}"));
  BOOST_CHECK(is_exactly({{"a", array(1, 2, 3, 4, 5, 6, 7, 8, "x", Document{{"b", 1}})}},
                         "{a: [1, 2, 3, 4, 5, 6, 7, 8, 'x', {b: 1}]}"));
  BOOST_CHECK(is_exactly({{"a", short{1}}, {"b", 1U}, {"c", 1L}, {"d", 1.0F}, {"e", true}},
                         "{a: 1, b: 1L, c: 1L, d: 1.0, e: true}"));
}

BOOST_AUTO_TEST_CASE(fields_are_read_by_type_from_the_documents_own_bytes) {
  const Document user{{"name", "Ada"}, {"home", {{"floor", 2.0}}}, {"tags", array("a", 1.5)}};
  const std::string_view name = user["name"].as_string();
  BOOST_CHECK(name == "Ada" && name.data() > user.bson().data() && name.data() < &user.bson().back());
  BOOST_TEST(user["home"]["floor"].as_int64() == 2);
  BOOST_CHECK(user["tags"][2].is_missing() && user["name"]["x"][0].is_missing());
  CHECK_FAILS(TypeMismatch, user["tags"][1].as_int64());
  CHECK_FAILS(TypeMismatch, user["name"].as_document());
  CHECK_FAILS(NoSuchKey, user["age"].as_int64());
  CHECK_EQUALS(user.without("tags").with("name", 1).with("age", 2),
               {{"name", 1}, {"home", {{"floor", 2}}}, {"age", 2}});

  std::string names;
  for (const auto& [field, value] : user) names += field;
  BOOST_TEST(names == "namehometags");
}

BOOST_AUTO_TEST_CASE(what_bson_cannot_hold_is_refused) {
  CHECK_FAILS(BadValue, Document{{"a\0b"s, 1}});
  CHECK_FAILS(BadValue, Value(Regex{"a\0"s}));
  CHECK_FAILS(BadValue, Value(static_cast<const char*>(nullptr)));
  CHECK_FAILS(Overflow, Value(std::uint64_t{1} << 63));
  CHECK_FAILS(NoSuchKey, Document{{"_id", Document()["id"]}});
  CHECK_FAILS(NoSuchKey, array(Value::missing()));
  const Document deepest = Document::from_json(nested_json(200));
  CHECK_FAILS(Overflow, Document{{"a", deepest}});
  CHECK_FAILS(Overflow, array(deepest));
  for (const std::string& bytes : {""s, "\5\0\0\0"s, "\5\0\0\0\0\0"s, "\x0C\0\0\0\2a\0\x7F\0\0\0\0"s}) {
    CHECK_FAILS(InvalidBSON, Document::from_bson(bytes));
  }
}

BOOST_AUTO_TEST_CASE(json_keeps_every_type) {
  const Document all = Document::from_json(every_type);
  BOOST_CHECK(all.bson() == document(every_type).bytes());
  BOOST_TEST(all.to_json(JsonFormat::Canonical) == every_type);
  BOOST_CHECK(Document::from_json(all.to_json()).bson() == all.with("long", 1).bson());
  BOOST_CHECK(to_document(from_document(all)).bson() == all.with("long", 1).bson());
  BOOST_TEST(Value(array(1.0, 0.1, 9007199254740993, Date{0}, "\xFF")).to_json() ==
             R"([1.0, 0.1, 9007199254740993, {"$date": "1970-01-01T00:00:00Z"}, "�"])");
}

BOOST_AUTO_TEST_CASE(json_queries_and_windows_files_read_as_written) {
  CHECK_EQUALS(Document::from_json("\xEF\xBB\xBF{\r\n\"a\": 1\r\n}\r\n"), {{"a", 1}});
  CHECK_EQUALS(Document::from_json(R"({"a": {"$regex": "^x", "$options": "i", "$ne": "y"}, "b": {"$type": "int"}})"),
               {{"a", {{"$regex", "^x"}, {"$options", "i"}, {"$ne", "y"}}}, {"b", {{"$type", "int"}}}});
}

BOOST_AUTO_TEST_CASE(bad_json_is_refused) {
  for (const std::string& text :
       {""s, "[]"s, "{} {}"s, "{a: 1}"s, "{}\0{"s, "{\"a\": \"\xFF\"}"s, R"({"a": 1e999})"s}) {
    CHECK_FAILS(FailedToParse, Document::from_json(text));
  }
  for (const char* text :
       {R"({"$oid": "0123456789abcdef0123456z"})", R"({"$numberInt": "3000000000"})", R"({"$numberLong": 1})",
        R"({"$numberDecimal": "abc"})", R"({"$numberDouble": "1x"})", R"({"$date": "soon"})", R"({"$date": 1, "a": 1})",
        R"({"$binary": {}})", R"({"$timestamp": {"t": 1}})", R"({"$scope": {}})"}) {
    BOOST_TEST_INFO(text);
    CHECK_FAILS(FailedToParse, Value::from_json(text));
  }
  for (const std::string& text :
       {"9223372036854775808"s, "-99999999999999999999"s, nested_json(201), std::string(100'000, '[')}) {
    CHECK_FAILS(Overflow, Value::from_json(text));
  }
  CHECK_FAILS(BadValue, Document::from_json(R"({"a\u0000": 1})"));
}

BOOST_FIXTURE_TEST_CASE(a_struct_is_stored_and_loaded_exactly, ApiFixture) {
  const Member stored{(std::uint64_t{1} << 62) + 1,
                      "Ada",
                      ObjectId::generate(),
                      Date{-1},
                      Decimal::parse("0.10"),
                      {"\0\xFF"s, 128},
                      {0.1, INFINITY}};
  const Document found = item(items.insert_one(to_document(stored)));
  BOOST_CHECK(found["joined"].type() == Type::Date && found["balance"].type() == Type::Decimal);
  const auto loaded = from_document<Member>(found);
  BOOST_CHECK(loaded.id == stored.id && loaded.name == stored.name && loaded.badge == stored.badge);
  BOOST_CHECK(loaded.joined == stored.joined && loaded.avatar == stored.avatar && loaded.scores == stored.scores);
  BOOST_TEST(loaded.balance.to_string() == "0.10");
}

BOOST_AUTO_TEST_CASE(ordered_json_keeps_its_order) {
  CHECK_EQUALS(to_document(nlohmann::ordered_json{{"b", 1}, {"a", -1}}), {{"b", 1}, {"a", -1}});
  CHECK_EQUALS(to_document(Point{1, 2}), {{"y", 1}, {"x", 2}});
  BOOST_TEST(from_document<Point>({{"x", 2}, {"y", 1}}).x == 2);
  BOOST_TEST(from_document({{"b", 1}, {"a", -1}}).dump() == R"({"b":1,"a":-1})");
  CHECK_FAILS(Overflow, to_document(nlohmann::ordered_json{{"a", UINT64_MAX}}));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace sheaf::test
