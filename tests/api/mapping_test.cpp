#include <map>
#include <set>

#include "sheaf/json.h"
#include "tests/api/fixture.h"

namespace sheaf::test {

namespace shop {

using namespace std::chrono_literals;

enum class Status { Open, Paid };
SHEAF_ENUM(Status, Open, Paid)

enum class Size : std::uint8_t { Small, Large };

struct Item {
  bool operator==(const Item&) const = default;

  std::string name;
  int count = 0;
  std::optional<Size> size{};
};
SHEAF_FIELDS(Item, name, count, size)

struct Order {
  bool operator==(const Order&) const = default;

  ObjectId _id{};  // NOLINT(readability-identifier-naming)
  Status status = Status::Open;
  std::int64_t total = 0;
  std::vector<Item> items{};
  std::map<std::string, std::vector<std::optional<double>>> ratings{};
  std::chrono::sys_seconds placed{};
  std::chrono::milliseconds took{};
  std::array<bool, 2> flags{};
};
SHEAF_FIELDS(Order, _id, status, total, items, ratings, placed, took, flags)

struct Seat {
  std::string row;
  int number = 0;
};
SHEAF_FIELDS(Seat, row, number)

struct Ticket {
  Seat _id;  // NOLINT(readability-identifier-naming)
};
SHEAF_FIELDS(Ticket, _id)

struct Tree {
  std::vector<Tree> children;
};
SHEAF_FIELDS(Tree, children)

struct ThroughJson {
  ObjectId _id;  // NOLINT(readability-identifier-naming)
  int small = 0;
  unsigned natural = 0;
  std::uint64_t large = 0;
  float ratio = 0;
  std::set<int> unique;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ThroughJson, _id, small, natural, large, ratio, unique)

const Order order{.status = Status::Paid,
                  .total = 5,
                  .items = {{"tea", 2, Size::Large}, {"cup", 1}},
                  .ratings = {{"ada", {4.5, std::nullopt}}},
                  .placed = std::chrono::sys_seconds(60s),
                  .took = 7ms,
                  .flags = {true, false}};

}  // namespace shop

BOOST_FIXTURE_TEST_SUITE(mapping, ApiFixture)

BOOST_AUTO_TEST_CASE(a_struct_keeps_its_order_and_its_types) {
  const Document expected = Document::from_json(R"({"status": "Paid", "total": {"$numberLong": "5"},
      "items": [{"name": "tea", "count": 2, "size": 1}, {"name": "cup", "count": 1}], "ratings": {"ada": [4.5, null]},
      "placed": {"$date": "1970-01-01T00:01:00Z"}, "took": {"$numberLong": "7"}, "flags": [true, false]})");
  BOOST_TEST(to_document(shop::order).bson() == expected.bson());
  BOOST_TEST((from_document<shop::Order>(expected) == shop::order));
}

BOOST_AUTO_TEST_CASE(a_value_that_does_not_fit_is_refused_with_its_path) {
  const auto path_refused = [](std::string_view name, const Value& value) {
    return thrown_by([&] { from_document<shop::Order>(to_document(shop::order).with(name, value)); })
        .details()["path"]
        .as<std::string>();
  };
  for (const Value& count : {Value(5'000'000'000), Value(2.9), Value("2"), Value(nullptr)}) {
    BOOST_TEST(path_refused("items", array(shop::Item{"a"}, {{"name", "b"}, {"count", count}})) == "items.1.count");
  }
  BOOST_TEST(path_refused("items", array({{"name", "a"}, {"count", 1}, {"size", 256}})) == "items.0.size");
  BOOST_TEST(path_refused("items", array({{"count", 1}})) == "items.0.name");
  BOOST_TEST(path_refused("ratings", {{"ada", array((std::int64_t{1} << 53) + 1)}}) == "ratings.ada.0");
  BOOST_TEST(path_refused("status", "Lost") == "status");
  BOOST_TEST(path_refused("placed", Date{1500}) == "placed");
  BOOST_TEST(path_refused("flags", array(true)) == "flags");
  CHECK_FAILS(TypeMismatch, Value(-1).as<unsigned>());
  CHECK_FAILS(TypeMismatch, Value(Date{INT64_MAX}).as<std::chrono::system_clock::time_point>());
  BOOST_TEST(Value(3.0).as<std::uint8_t>() == 3);
}

BOOST_AUTO_TEST_CASE(a_struct_that_holds_itself_may_nest_up_to_the_limit) {
  shop::Tree tree;
  for (int level = 0; level < 99; ++level) tree = {{tree}};
  BOOST_TEST(to_document(from_document<shop::Tree>(to_document(tree))) == to_document(tree));
  CHECK_FAILS(Overflow, to_document(shop::Tree{{tree}}));
}

BOOST_AUTO_TEST_CASE(a_typed_collection_makes_ids_and_finds_by_literals_of_the_same_types) {
  const TypedCollection<shop::Order> orders = items;
  orders.insert_many({shop::order, shop::order});
  const Value id = orders.insert_one({.total = 9});
  orders.update_one({{"_id", id}}, {{"$set", {{"items", shop::order.items}}}});

  BOOST_TEST(orders.find({{"status", shop::Status::Paid}, {"placed", shop::order.placed}}).to_vector().size() == 2U);
  BOOST_TEST(orders.count_documents({{"note", std::optional<int>()}, {"total", {{"$in", std::set{1, 9}}}}}) == 1);
  for (const shop::Order& found : orders.find({{"total", 9}}))
    BOOST_TEST((found._id == id.as_object_id() && found.items == shop::order.items));

  const TypedCollection<shop::Ticket> tickets = database["tickets"];
  tickets.insert_one({{"F", 7}});
  BOOST_TEST(tickets.find_one({{"_id", {{"row", "F"}, {"number", 7}}}}).has_value());
  BOOST_TEST(tickets.find_one({{"_id", shop::Seat{"F", 7}}}).has_value());
}

BOOST_AUTO_TEST_CASE(the_conversions_through_json_refuse_a_cast_that_loses_something) {
  const Document fitting =
      to_document(shop::ThroughJson{._id = ObjectId::generate()}).with("ratio", 0.1).with("unique", array(258, 2));
  BOOST_TEST(from_document<shop::ThroughJson>(fitting.with("small", 3.0)).small == 3);
  for (const Field& lossy : Document{{"small", 5'000'000'000},
                                     {"small", 2.9},
                                     {"small", 1e30},
                                     {"natural", -1},
                                     {"large", -1},
                                     {"ratio", 16'777'217}}) {
    BOOST_TEST(thrown_by([&] {
                 from_document<shop::ThroughJson>(fitting.with(lossy.name, lossy.value));
               }).details()["path"] == lossy.name);
  }
  CHECK_FAILS(TypeMismatch, from_document<shop::ThroughJson>(fitting.with("unique", array(5'000'000'000, 1))));
  items.insert_many({to_document(shop::ThroughJson()), to_document(shop::ThroughJson())});
  BOOST_TEST(items.count_documents() == 2);
}

BOOST_AUTO_TEST_CASE(a_string_of_a_temporary_document_is_safe_to_keep) {
  const std::string long_name(100, 'x');
  items.insert_one({{"user", {{"name", long_name}}}});
  const std::string copy = (*items.find_one())["user"]["name"].as_string();
  const auto kept = (*items.find_one())["user"]["name"].as_string();
  items.drop();
  BOOST_TEST(copy == long_name);
  BOOST_TEST((kept == long_name && std::string_view(kept).size() == 100));

  const Document named{{"name", "Ada"}};
  const std::string_view view = named["name"].as_string();
  const std::string text = named["name"].as_string();
  BOOST_TEST(view == text);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace sheaf::test
