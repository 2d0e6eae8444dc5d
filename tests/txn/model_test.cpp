#include <map>

#include "tests/support/random_values.h"
#include "tests/txn/fixture.h"

// Random interleavings of transactions, beside a model of snapshot isolation that copies the whole store.
namespace sheaf::test {
namespace {

using Contents = std::map<std::string, std::string>;

struct Model {
  struct Open {
    Contents view;  // The store when it began, with its own writes applied.
    int began = 0;
  };

  bool would_conflict(int client, const std::string& key) {
    const auto holder = holders.find(key);
    if (holder != holders.end()) return holder->second != client;
    return changed_at[key] > open.at(client).began;
  }

  void end(int client, bool commits) {
    ++clock;
    std::erase_if(holders, [&](const auto& held) {
      const auto& [key, holder] = held;
      if (holder != client || !commits) return holder == client;
      const Contents& view = open.at(client).view;
      committed.erase(key);
      if (view.contains(key)) committed[key] = view.at(key);
      changed_at[key] = clock;
      return true;
    });
    open.erase(client);
  }

  Contents committed;
  std::map<std::string, int> changed_at;
  std::map<std::string, int> holders;
  std::map<int, Open> open;
  int clock = 0;
};

std::string listing_of(const Contents& view, const storage::KeyRange& range, bool forward) {
  std::string text;
  for (const auto& [key, value] : view) {
    if (key < range.lower || key >= range.upper) continue;
    text.insert(forward ? text.size() : 0, std::string(key).append("=").append(value).append(" "));
  }
  return text;
}

class Interleaving : public TemporaryEngine {
 public:
  Interleaving(std::uint64_t seed, std::size_t key_table_bytes)
      : TemporaryEngine({.key_table_bytes = key_table_bytes}), random_(seed) {}

  void step(int number) {
    const int client = static_cast<int>(random_.below(5));
    if (!real_.contains(client)) return begin(client);
    const std::size_t action = random_.below(12);
    if (action < 3) return check_get(client);
    if (action < 5) return check_scan(client);
    if (action < 10) return write(client, action == 9 ? std::nullopt : std::optional(std::to_string(number)));
    end(client, action == 10 || random_.one_in(2));
  }

  void check_after_restart() {
    real_.clear();
    reopen();
    const auto range = storage::KeyRange::with_prefix("d");
    BOOST_TEST(listing(Transaction(*engine).scan(range)) == listing_of(model_.committed, range, true));
  }

 private:
  std::string random_key() { return "d" + std::to_string(random_.below(random_.one_in(2) ? 10 : 400)); }

  void begin(int client) {
    real_.try_emplace(client, *engine, multi_statement).first->second.snapshot();
    model_.open[client] = {.view = model_.committed, .began = model_.clock};
  }

  void check_get(int client) {
    const std::string key = random_key();
    const Contents& view = model_.open[client].view;
    BOOST_REQUIRE_EQUAL(get(real_.at(client), key), view.contains(key) ? view.at(key) : "(none)");
  }

  void check_scan(int client) {
    const auto [lower, upper] = std::minmax({random_key(), random_key()});
    const bool forward = random_.one_in(2);
    txn::Scan scan =
        real_.at(client).scan({"d", "e"}, forward ? storage::Direction::Forward : storage::Direction::Backward);
    scan.next();
    scan.skip_to(forward ? lower : upper);
    const storage::KeyRange rest = forward ? storage::KeyRange{lower, "e"} : storage::KeyRange{"d", upper};
    const std::string seen = listing(std::move(scan));
    BOOST_REQUIRE_EQUAL(seen, listing_of(model_.open[client].view, rest, forward));
  }

  void write(int client, const std::optional<std::string>& value) {
    const std::string key = random_key();
    const bool conflicts = model_.would_conflict(client, key);
    BOOST_REQUIRE_EQUAL(error_of([&] { put(real_.at(client), key, value); }),
                        conflicts ? ErrorCode::WriteConflict : no_error);
    if (conflicts) return end(client, false);
    model_.holders[key] = client;
    model_.open[client].view.erase(key);
    if (value) model_.open[client].view[key] = *value;
  }

  void end(int client, bool commits) {
    if (commits) real_.at(client).commit();
    real_.erase(client);
    model_.end(client, commits);
  }

  Random random_;
  Model model_;
  std::map<int, Transaction> real_;
};

}  // namespace

BOOST_AUTO_TEST_CASE(interleaved_transactions_agree_with_the_model_whatever_the_key_table_forgets) {
  for (const std::size_t key_table_bytes : {std::size_t{0}, std::size_t{20'000}, std::size_t{1} << 24}) {
    for (std::uint64_t seed = 1; seed <= 3; ++seed) {
      BOOST_TEST_INFO_SCOPE("seed " << seed << ", a key table of " << key_table_bytes << " bytes");
      Interleaving run(seed, key_table_bytes);
      for (int step = 0; step < 5000; ++step) run.step(step);
      run.check_after_restart();
    }
  }
}

}  // namespace sheaf::test
