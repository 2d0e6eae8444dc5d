#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <thread>

#include "engine/bson/json.h"
#include "sheaf/error.h"
#include "tests/reliability/simulated_disk.h"
#include "tests/support/random_values.h"
#include "tests/support/temporary_database.h"

namespace sheaf::test {
namespace {

using Fault = SimulatedDisk::Fault;

constexpr int cuts_for_each_store = 10;
constexpr std::string_view collections[] = {"a", "b", "c"};

bool is_acknowledged(const bson::Document& reply) {
  return reply["ok"].is_truthy() && !reply.contains("writeErrors") && !reply.contains("writeConcernError");
}

// One store through a series of power cuts. Each step of its workload is one commit, so after a cut the store must be
// exactly as it was after some step, and no earlier than the last that was acknowledged as durable. Meanwhile a second
// writer counts up, so that syncs are shared.
class Trial {
 public:
  explicit Trial(std::uint64_t seed) : disk(seed), random_(seed), store_(disk.engine_options()) {
    store_.run("{insert: 'counter', documents: [{_id: 0, n: 0}]}");
    history_ = {state()};
  }

  // Throws std::logic_error if anything is lost or wrong afterwards.
  void run_into_a_cut() {
    const auto operations = static_cast<std::int64_t>(random_.below(400));
    if (random_.one_in(4))
      disk.set_fault(random_.pick({Fault::Full, Fault::WritesFail, Fault::SyncsFail}), operations / 2);
    disk.cut_power_after(operations);
    {
      const std::jthread counter([this](const std::stop_token& stop) { count(stop); });
      for (int steps = 0; disk.has_power() && steps < 150; ++steps) step();
    }
    disk.cut_power_after(0);
    recover();
    check();
  }

  SimulatedDisk disk;

 private:
  static void require(bool holds, std::string_view problem) {
    if (!holds) throw std::logic_error(std::string(problem));
  }

  void count(const std::stop_token& stop) {
    const bson::Document increment = document("{update: 'counter', updates: [{q: {_id: 0}, u: {$inc: {n: 1}}}]}");
    for (int turns = 0; turns < 20 && !stop.stop_requested(); ++turns) {
      if (!is_acknowledged(store_.reply_to(increment))) return;
      ++counted_;
    }
  }

  std::string_view any_collection() { return random_.pick(collections); }

  // Some documents are large enough for their changes to be stored as patches.
  std::string any_upsert() {
    const std::size_t id = random_.below(8);
    return fmt::format(
        "update: '{}', updates: [{{q: {{_id: {}}}, u: {{$inc: {{n: 1}}, $set: {{tags: [{}, {}], key: {}, pad: "
        "'{}'}}}}, upsert: true}}]",
        any_collection(), id, random_.below(5), random_.below(5), ++number_, std::string(id * 700, 'x'));
  }

  std::string any_definition_change() {
    const std::string_view name = any_collection();
    switch (random_.below(8)) {
      case 0:
        return fmt::format("drop: '{}'", name);
      case 1:
        return fmt::format("renameCollection: 'test.{}', to: 'test.{}', dropTarget: true, $db: 'admin'", name,
                           any_collection());
      case 2:
        return fmt::format("aggregate: '{}', pipeline: [{{$out: '{}'}}], cursor: {{}}", name, any_collection());
      case 3:
        return fmt::format("dropIndexes: '{}', index: '*'", name);
      case 4:
      case 5:
        return fmt::format("createIndexes: '{}', indexes: [{{key: {{key: 1}}, name: 'key', unique: true}}]", name);
      default:
        return fmt::format("createIndexes: '{}', indexes: [{{key: {{tags: 1, n: -1}}, name: 'tags'}}]", name);
    }
  }

  // The fields of the command that commits.
  std::string prepare_step() {
    const std::size_t kind = random_.below(10);
    if (kind == 0) return any_definition_change();
    if (kind == 1)
      return fmt::format("delete: '{}', deletes: [{{q: {{tags: {}}}, limit: 1}}]", any_collection(), random_.below(5));
    const int number = ++number_;
    if (kind < 6) return retried_ = any_upsert() + ", " + TemporaryDatabase::retryable('A', number);
    const std::string inside = TemporaryDatabase::continuing('B', number);
    store_.reply_to(document('{' + any_upsert() + ", " + TemporaryDatabase::starting('B', number) + '}'));
    for (int more = 0; more < 2; ++more) store_.reply_to(document('{' + any_upsert() + ", " + inside + '}'));
    return "commitTransaction: 1, $db: 'admin', " + inside;
  }

  void step() {
    retried_.clear();
    const bool is_durable = random_.one_in(3);
    const std::string command = prepare_step();
    const bson::Document reply =
        store_.reply_to(document('{' + command + (is_durable ? "}" : ", writeConcern: {w: 1}}")));
    std::string after = state();
    const bool is_refused = !reply["ok"].is_truthy() || reply.contains("writeErrors");
    require(!is_refused || after == history_.back(), "a refused write has changed something: " + command);
    if (after == history_.back()) retried_.clear();
    if (is_durable && is_acknowledged(reply)) history_.clear();
    history_.push_back(std::move(after));
  }

  std::string state() {
    std::string all;
    for (const std::string_view name : collections) {
      all += store_.results(fmt::format("{{find: '{}'}}", name)).bytes();
      all += at(store_.reply_to(document(fmt::format("{{listIndexes: '{}'}}", name))), "cursor.firstBatch").bytes();
    }
    return all;
  }

  // The power fails again during some recoveries.
  void recover() {
    for (bool is_last = false; !is_last;) {
      store_.close();
      disk.reboot();
      is_last = !random_.one_in(3);
      if (!is_last) disk.cut_power_after(static_cast<std::int64_t>(random_.below(40)));
      try {
        store_.reopen();
      } catch (const Error& error) {
        require(!disk.has_power() && error.code() != ErrorCode::StoreDamaged, error.what());
      }
      if (!is_last) disk.cut_power_after(0);
    }
  }

  void check() {
    const std::string recovered = state();
    require(std::ranges::count(history_, recovered) > 0, "the store is not as it was after any step that it may be at");
    const int stored = at(store_.run("{find: 'counter'}"), "cursor.firstBatch.0.n").as_int32();
    require(stored == counted_ || stored == counted_ + 1, "the counter has lost an increment");
    counted_ = stored;
    for (const std::string_view name : collections) {
      const bson::Document found = store_.reply_to(document(fmt::format("{{validate: '{}', full: true}}", name)));
      require(found["valid"].is_truthy() || found["code"] == value("26"), bson::to_relaxed_json(found));
    }
    // Whether or not the last write has survived, sending it again must leave it applied once.
    if (!retried_.empty() && history_.size() > 1 && (recovered == history_.back() || recovered == history_.end()[-2])) {
      store_.run('{' + retried_ + '}');
      require(state() == history_.back(), "a retried write was not applied exactly once");
    }
    history_ = {state()};
  }

  Random random_;
  TemporaryDatabase store_;
  std::vector<std::string> history_;  // The states that a cut may leave.
  std::string retried_;               // The last step, if that was a retryable write that took effect.
  int number_ = 0;
  int counted_ = 0;
};

int setting(const char* name, int otherwise) {
  const char* given = std::getenv(name);  // NOLINT(concurrency-mt-unsafe)
  return given != nullptr ? std::stoi(given) : otherwise;
}

// What went wrong, if anything.
std::string run_trial(int seed, bool syncs_logs) try {
  Trial trial(seed);
  if (!syncs_logs) trial.disk.ignore_syncs_of_logs();
  for (int cut = 0; cut < cuts_for_each_store; ++cut) trial.run_into_a_cut();
  return {};
} catch (const std::exception& error) {
  return fmt::format("seed {}: {}", seed, error.what());
}

}  // namespace

BOOST_AUTO_TEST_CASE(a_power_cut_loses_no_durable_commit_and_leaves_none_in_part) {
  int seed = setting("SHEAF_SEED", 1);
  for (int cuts = 0; cuts < setting("SHEAF_POWER_CUTS", 60); cuts += cuts_for_each_store)
    BOOST_TEST(run_trial(seed++, true) == "");
}

BOOST_AUTO_TEST_CASE(that_test_fails_when_the_log_is_not_synced) { BOOST_TEST(run_trial(1, false) != ""); }

}  // namespace sheaf::test
