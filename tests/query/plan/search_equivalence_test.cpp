// Text and geospatial indexes, time series and clustered collections give the answers that a plain scan gives.

#include <fmt/format.h>
#include <boost/test/data/test_case.hpp>
#include <cmath>
#include <numbers>

#include "tests/support/random_values.h"
#include "tests/support/temporary_database.h"

namespace sheaf::test {
namespace {

// The collection `c` has what is tested, and `plain` has the same documents.
struct Twins : TemporaryDatabase {
  void on_both(std::string_view command, std::string_view rest) {
    for (const char* name : {"c", "plain"}) run(fmt::format("{{{}: '{}', {}}}", command, name, rest));
  }

  bson::Value ids(std::string_view name, std::string_view filter) {
    return results(fmt::format("{{find: '{}', filter: {}, sort: {{_id: 1}}, projection: {{_id: 1}}}}", name, filter));
  }

  void check_same(std::string_view filter, std::string_view plain_filter) {
    const bson::Value expected = ids("plain", plain_filter);
    BOOST_TEST(ids("c", filter) == expected, filter);
    const bson::Document counted = run(fmt::format("{{count: 'c', query: {}}}", filter));
    BOOST_TEST(std::cmp_equal(counted["n"].as_integer(), expected.as_array().size()), filter);
    found += expected.as_array().size();
  }

  // Sets a field of one document, and deletes another.
  void change_some(Random& random, const std::string& field) {
    on_both("update", fmt::format("updates: [{{q: {{_id: {}}}, u: {{$set: {{{}}}}}}}]", random.below(count), field));
    on_both("delete", fmt::format("deletes: [{{q: {{_id: {}}}, limit: 1}}]", random.below(count)));
  }

  void check_valid() {
    BOOST_TEST(run("{validate: 'c'}")["errors"] == value("[]"));
    BOOST_TEST(found > 100U);
  }

  static constexpr int count = 400;
  std::size_t found = 0;
};

// Locations around the north pole, the date line or a town. Many lie on a grid, and so on each other's edges.
class RandomLocations {
 public:
  RandomLocations(Random& random, int place) : random_(random), place_(place) {}

  std::string pair() { return pair_near(x(), y(), 0, 0); }

  std::string polygon(double size) {
    const double at_x = x();
    const double at_y = y();
    const auto corner = [&](double right, double up) { return pair_near(at_x, at_y, right * size, up * size); };
    return fmt::format("{{type: 'Polygon', coordinates: [[{0}, {1}, {2}, {3}, {0}]]}}", corner(0, 0), corner(1, 0),
                       corner(1, -1), corner(0, -1));
  }

  std::string geometry(bool has_shapes) {
    switch (has_shapes ? random_.below(4) : 0) {
      case 1:
        return polygon(random_.pick({1.0, 3.0}));
      case 2:
        return fmt::format("{{type: 'LineString', coordinates: [{}, {}]}}", pair(), pair_near(x(), y(), 0.01, -0.01));
      case 3:
        return fmt::format("{{type: 'MultiPoint', coordinates: [{}, {}]}}", pair(), pair());
      default:
        return random_.one_in(2) ? pair() : fmt::format("{{type: 'Point', coordinates: {}}}", pair());
    }
  }

  std::string region() {
    const double radius = step() * static_cast<double>(random_.below(8));
    switch (random_.below(6)) {
      case 0:
        return fmt::format("$geoWithin: {{$box: [{}, {}]}}", pair(), pair());
      case 1:
        return fmt::format("$geoWithin: {{$center: [{}, {}]}}", pair(), radius);
      case 2:
        return fmt::format("$geoWithin: {{$centerSphere: [{}, {}]}}", pair(), radius * std::numbers::pi / 180);
      case 3:
        return fmt::format("$geoWithin: {{$polygon: [{}, {}, {}, {}]}}", pair(), pair(), pair(), pair());
      case 4:
        return fmt::format("$geoWithin: {{$geometry: {}}}", polygon(6));
      default:
        return fmt::format("$geoIntersects: {{$geometry: {}}}", geometry(true));
    }
  }

 private:
  double step() const { return place_ == 2 ? 0.001 : 1; }
  double offset() {
    return step() * (static_cast<double>(random_.below(12)) +
                     (random_.one_in(2) ? 0 : static_cast<double>(random_.below(997)) / 997));
  }
  double x() { return place_ == 0 ? offset() * 30 : place_ == 1 ? 174 + offset() : 13.4 + offset(); }
  double y() { return (place_ == 0 ? 90 : place_ == 1 ? 6 : 52.5) - offset(); }

  std::string pair_near(double at_x, double at_y, double right, double up) const {
    return fmt::format("[{}, {}]", std::remainder(at_x + right * step(), 360),
                       at_y + up * step() - (up == 0 && right != 0 ? 1e-9 : 0));
  }

  Random& random_;
  int place_;
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(search_equivalence, Twins)

BOOST_DATA_TEST_CASE(a_geospatial_index_changes_no_answer, boost::unit_test::data::xrange(9), seed) {
  Random random(seed);
  RandomLocations locations(random, seed % 3);
  const bool is_flat = seed / 3 == 0;
  const bool has_shapes = seed / 3 == 2;
  const auto location = [&] { return "g: " + (is_flat ? locations.pair() : locations.geometry(has_shapes)); };
  create_index(is_flat ? "{g: '2d', n: 1}" : seed % 2 == 0 ? "{g: '2dsphere'}" : "{n: -1, g: '2dsphere'}");
  for (int id = 0; id < count; ++id)
    on_both("insert", fmt::format("documents: [{{_id: {}, n: {}, {}}}]", id, id % 2, location()));

  for (int round = 0; round < 40; ++round) {
    const std::string filter = fmt::format("{{g: {{{}}}, n: {}}}", locations.region(), random.pick({"1", "{$gte: 0}"}));
    check_same(filter, filter);
    change_some(random, location());
  }

  // Every document comes once, and none before a nearer one.
  const bson::Value nearest =
      results(fmt::format("{{aggregate: 'c', cursor: {{}}, pipeline: [{{$geoNear: {{near: {}, spherical: {}, "
                          "distanceField: 'd', query: {{n: 1}}}}}}]}}",
                          locations.pair(), !is_flat));
  BOOST_TEST(nearest.as_array().size() == ids("plain", "{n: 1}").as_array().size());
  double last = 0;
  for (const bson::ValueView one : nearest.as_array()) {
    BOOST_TEST(one.as_document()["d"].as_double() >= last);
    last = one.as_document()["d"].as_double();
  }
  check_valid();
}

// With no language and these words, having a term is the same as matching a regular expression.
BOOST_DATA_TEST_CASE(a_text_index_finds_what_a_pattern_finds, boost::unit_test::data::xrange(3), seed) {
  Random random(seed);
  const auto word = [&] { return fmt::format("w{}x", random.below(random.pick({3, 60}))); };
  const auto passage = [&] { return fmt::format("t: '{} {}, {}'", word(), word(), word()); };
  create_index(seed == 0 ? "{t: 'text'}" : "{t: 'text', _id: 1}",
               seed == 2 ? "default_language: 'none', unique: true" : "default_language: 'none'");
  for (int id = 0; id < count; ++id) on_both("insert", fmt::format("documents: [{{_id: {}, {}}}]", id, passage()));

  for (int round = 0; round < 30; ++round) {
    const std::string words[] = {word(), word(), word()};
    check_same(fmt::format("{{$text: {{$search: '{} {}'}}}}", words[0], words[1]),
               fmt::format("{{t: {{$regex: '{}|{}'}}}}", words[0], words[1]));
    check_same(fmt::format("{{$text: {{$search: '{} -{}'}}}}", words[0], words[2]),
               fmt::format("{{t: {{$regex: '{}', $not: {{$regex: '{}'}}}}}}", words[0], words[2]));
    check_same(fmt::format("{{$or: [{{_id: {}}}, {{$text: {{$search: '{}'}}}}]}}", round, words[1]),
               fmt::format("{{$or: [{{_id: {}}}, {{t: {{$regex: '{}'}}}}]}}", round, words[1]));
    change_some(random, passage());
  }
  check_valid();
}

BOOST_DATA_TEST_CASE(a_time_series_and_a_clustered_collection_change_no_answer, boost::unit_test::data::xrange(4),
                     seed) {
  Random random(seed);
  run(seed == 0 ? "{create: 'c', clusteredIndex: {key: {_id: 1}, unique: true}}"
                : "{create: 'c', timeseries: {timeField: 't', metaField: 'm'}}");
  const char* sources[] = {"",
                           "m: null, ",
                           "m: 1, ",
                           "m: 1.0, ",
                           "m: {a: 1}, ",
                           "m: {a: 1.0, b: 2}, ",
                           "m: {a: [1, 2]}, ",
                           seed == 3 ? "m: [1, {a: 2}], " : "m: {a: null}, "};
  std::string documents;
  for (int id = 0; id < count; ++id) {
    documents += fmt::format("{}{{_id: {}, {}t: Date({}), v: {}}}", id > 0 ? ", " : "", id * 7 % count,
                             random.pick(sources), random.below(100), random.below(5));
  }
  on_both("insert", "documents: [" + documents + "]");

  for (int round = 0; round < 60; ++round) {
    const std::string filter =
        fmt::format("{{{}, {}: {{{}: Date({})}}}}",
                    random.pick({"m: 1", "m: null", "m.a: 1", "m.a: {$ne: 2}", "m.a: null", "m: {$exists: false}",
                                 "m.a: {$type: 'int'}", "v: 2"}),
                    random.pick({"t", "t", "u"}), random.pick({"$gte", "$lt", "$ne"}), random.below(100));
    check_same(filter, filter);
    if (round % 20 == 19) on_both("delete", fmt::format("deletes: [{{q: {}, limit: 0}}]", filter));
  }
  check_valid();
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace sheaf::test
