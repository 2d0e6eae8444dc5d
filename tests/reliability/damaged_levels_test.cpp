// Damage and failed reads in a store with several levels, each of several tables.
#include <fmt/format.h>

#include "query/service/instance.h"
#include "query/service/repair/salvage.h"
#include "tests/reliability/real_disk.h"

namespace sheaf::test {
namespace {

namespace fs = std::filesystem;

constexpr int leveled_count = 3000;
constexpr int leveled_size = 1000;

constexpr std::string_view scans[] = {
    "{find: 'c', projection: {pad: 0}}",
    "{find: 'c', projection: {pad: 0}, hint: {$natural: -1}}",
    "{find: 'c', projection: {pad: 0}, sort: {_id: 1}}",
    "{find: 'c', projection: {pad: 0}, sort: {n: -1}}",
    "{aggregate: 'c', pipeline: [{$match: {n: {$gte: 0}}}, {$count: 'n'}], cursor: {}}",
};

struct Watched {
  WatchedFiles watched;
};

struct Levels : Watched, TemporaryDatabase {
  // A drop leaves a range tombstone, and the updates lie in higher levels than what they replace.
  Levels() : TemporaryDatabase(watched.engine_options(128 << 10)) {
    insert_noise(*this, 0, 300, 100, "dropped");
    create_index("{n: 1}");
    insert_noise(*this, 0, leveled_count, leveled_size);
    run("{compactStore: 1, $db: 'admin'}");
    run("{update: 'c', updates: [{q: {n: {$mod: [4, 0]}}, u: {$set: {late: true}}, multi: true}]}");
    run("{drop: 'dropped'}");
    reopen();
    for (const std::string_view scan : scans) right.push_back(results(scan));
    close();
    fs::copy(path(), original.path());
    tables = files_ending(path(), ".sst");
    BOOST_TEST_REQUIRE(tables.size() > 20);
  }

  void restore() {
    close();
    fs::remove_all(path());
    fs::copy(original.path(), path());
  }

  // Returns how many of the reads gave `expected`. The others must give the right answer.
  int count_errors(ErrorCode expected, const fs::path& table) {
    int errors = 0;
    const auto attempt = [&](const std::function<void()>& reading) {
      const ErrorCode code = error_of(reading);
      BOOST_TEST((code == no_error || code == expected), table << ": " << code);
      errors += code == expected ? 1 : 0;
      return code == no_error;
    };
    if (!attempt([&] { reopen(); })) return errors;
    for (std::size_t at = 0; at < right.size(); ++at) {
      attempt([&] { BOOST_CHECK_MESSAGE(results(scans[at]) == right[at], table << ": " << scans[at]); });
    }
    return errors;
  }

  // The first table in the middle of the documents: one that was compacted, and whose first block a scan needs.
  fs::path damage_a_table_of_documents() {
    for (const fs::path& table : std::span(tables).subspan(5)) {
      flip_bit(table, 100);
      const bool has_definition = error_of([&] { reopen(); }) == no_error && error_from("{count: 'c'}") == no_error;
      if (has_definition && error_from("{count: 'c', query: {pad: 1}}") != no_error) return table;
      restore();
    }
    throw std::logic_error("no damage was noticed");
  }

  std::vector<bson::Value> right;
  TemporaryDirectory original;
  std::vector<fs::path> tables;
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(damaged_levels, Levels)

BOOST_AUTO_TEST_CASE(a_wrong_bit_in_the_first_or_last_blocks_of_any_table_gives_an_error_or_the_right_answer) {
  int errors = 0;
  for (const fs::path& table : tables) {
    for (const std::uintmax_t offset : {std::uintmax_t{100}, fs::file_size(table) * 97 / 100}) {
      flip_bit(table, offset);
      errors += count_errors(ErrorCode::StoreDamaged, table);
      restore();
    }
  }
  BOOST_TEST(errors > std::ssize(tables));
}

BOOST_AUTO_TEST_CASE(a_failed_read_of_the_first_or_a_later_block_of_any_table_gives_an_error_or_the_right_answer) {
  int errors = 0;
  for (const fs::path& table : tables) {
    for (const std::uint64_t bad : {std::uintmax_t{0}, fs::file_size(table) * 95 / 100}) {
      watched.state->fails_read = [&](const std::string& path, std::uint64_t offset, std::size_t size) {
        return path == table && offset <= bad && bad < offset + size;
      };
      errors += count_errors(ErrorCode::FileStreamFailed, table);
      restore();
    }
  }
  BOOST_TEST(errors > std::ssize(tables));
}

BOOST_AUTO_TEST_CASE(a_backup_fails_and_a_salvage_says_what_is_lost) {
  damage_a_table_of_documents();
  const TemporaryDirectory backup;
  BOOST_TEST(error_from(fmt::format("{{backup: '{}', $db: 'admin'}}", backup.path())) == ErrorCode::StoreDamaged);

  close();
  const TemporaryDirectory copy;
  BOOST_TEST(!query::salvage(path(), copy.path()).empty());
  fs::remove_all(path());
  fs::rename(copy.path(), path());
  reopen();
  BOOST_TEST(count_in(*this) > leveled_count - 30);  // A block of updated documents spans about 16.
  BOOST_TEST(run("{validate: 'c', full: true}")["errors"] == value("[]"));
}

BOOST_AUTO_TEST_CASE(a_compaction_that_meets_damage_drops_nothing) {
  for (const fs::path& table : tables) {
    flip_bit(table, 100);
    const ErrorCode code = error_of([&] {
      reopen();
      run("{compactStore: 1, $db: 'admin'}");
    });
    close();
    // A table that lies wholly under a range tombstone need not be read.
    BOOST_TEST((code == ErrorCode::StoreDamaged || !fs::exists(table)), table << ": " << code);
    if (fs::exists(table)) flip_bit(table, 100);
    BOOST_TEST(count_errors(ErrorCode::StoreDamaged, table) == 0);
    restore();
  }
}

BOOST_AUTO_TEST_CASE(a_compaction_that_cannot_read_a_table_drops_nothing_and_writes_go_on) {
  const fs::path table = damage_a_table_of_documents();
  restore();
  std::atomic<bool> fails = false;
  watched.state->fails_read = [&](const std::string& path, std::uint64_t offset, std::size_t /*size*/) {
    return fails && path == table && offset == 0;
  };
  reopen();
  fails = true;
  const ErrorCode code = error_from("{compactStore: 1, $db: 'admin'}");
  BOOST_TEST((code == ErrorCode::FileStreamFailed || !fs::exists(table)), code);
  run("{insert: 'other', documents: [{}]}");

  fails = false;
  run("{compactStore: 1, $db: 'admin'}");
  BOOST_TEST(count_errors(ErrorCode::FileStreamFailed, table) == 0);
  close();
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace sheaf::test
