#include <fmt/format.h>

#include "tests/support/temporary_database.h"

namespace sheaf::test {
namespace {

struct LargestDocument : TemporaryDatabase {
  void insert_largest() {
    constexpr std::size_t overhead = 22;
    fill(1, [](int /*id*/, bson::Builder& out) { out.add("s", std::string(bson::max_document_size - overhead, 'x')); });
  }

  static std::string grown_by(std::size_t bytes, std::string_view more_stages = "") {
    constexpr std::size_t overhead = 8;
    return fmt::format("{{aggregate: 'c', pipeline: [{{$set: {{p: '{}'}}}}{}], cursor: {{}}}}",
                       std::string(bytes - overhead, 'y'), more_stages);
  }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(large_results, LargestDocument)

BOOST_AUTO_TEST_CASE(the_event_of_the_largest_document_is_delivered_and_the_stream_goes_on) {
  const bson::Document opened = run("{aggregate: 'c', pipeline: [{$changeStream: {}}], cursor: {}}");
  const std::string get_more = fmt::format("{{getMore: {}L, collection: 'c'}}", at(opened, "cursor.id").as_int64());
  insert_largest();
  insert("{_id: 'next'}");

  BOOST_TEST(at(run(get_more), "cursor.nextBatch.0.fullDocument").bytes().size() == bson::max_document_size);
  BOOST_TEST(at(run(get_more), "cursor.nextBatch.0.documentKey._id") == value("'next'"));
}

BOOST_AUTO_TEST_CASE(a_result_may_be_16_kib_larger_than_a_stored_document) {
  insert_largest();

  BOOST_TEST(error_from(grown_by(16'384)) == no_error);
  BOOST_TEST(error_from(grown_by(16'385)) == ErrorCode::BSONObjectTooLarge);
  BOOST_TEST(error_from(grown_by(10, ", {$out: 'd'}")) == ErrorCode::BSONObjectTooLarge);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace sheaf::test
