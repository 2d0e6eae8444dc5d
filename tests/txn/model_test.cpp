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
  Interleaving(std::uint64_t seed, std::size_t cache_bytes)
      : TemporaryEngine({.key_table_bytes = cache_bytes, .page_cache_bytes = 5 * cache_bytes}), random_(seed) {}

  void step(int number) {
    const int client = static_cast<int>(random_.below(5));
    if (!real_.contains(client)) return begin(client);
    const std::size_t action = random_.below(12);
    if (random_.one_in(100)) return erase_many(client);
    if (action < 3) return check_get(client);
    if (action < 5) return check_scan(client);
    if (action < 10)
      return write(client, random_key(), action == 9 ? std::nullopt : std::optional(std::to_string(number)));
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
    BOOST_REQUIRE_EQUAL(real_.at(client).get_in_bulk(key).bytes, view.contains(key) ? view.at(key) : "");
  }

  void check_scan(int client) {
    const std::pair<std::string, std::string> bounds = std::minmax({random_key(), random_key()});
    const auto& [lower, upper] = bounds;
    const bool forward = random_.one_in(2);
    const auto direction = forward ? storage::Direction::Forward : storage::Direction::Backward;
    const Contents& view = model_.open[client].view;
    if (random_.one_in(2)) {
      BOOST_REQUIRE_EQUAL(listing(real_.at(client).scan({lower, upper}, direction)),
                          listing_of(view, {lower, upper}, forward));
      return;
    }
    txn::Scan scan = real_.at(client).scan({"d", "e"}, direction);
    for (std::size_t steps = random_.below(20); steps > 0; --steps) scan.next();
    if (random_.one_in(2)) real_.at(client).park_scans();
    scan.skip_to(forward ? lower : upper);
    const storage::KeyRange rest = forward ? storage::KeyRange{lower, "e"} : storage::KeyRange{"d", upper};
    const std::string seen = listing(std::move(scan));
    BOOST_REQUIRE_EQUAL(seen, listing_of(view, rest, forward));
  }

  // Enough neighbours that its scans jump over them.
  void erase_many(int client) {
    const std::size_t first = 100 + random_.below(250);
    for (std::size_t number = first; number < first + 40 && real_.contains(client); ++number) {
      write(client, "d" + std::to_string(number), std::nullopt);
    }
  }

  void write(int client, const std::string& key, const std::optional<std::string>& value) {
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

BOOST_AUTO_TEST_CASE(interleaved_transactions_agree_with_the_model_whatever_the_caches_forget) {
  for (const std::size_t cache_bytes : {std::size_t{0}, std::size_t{20'000}, std::size_t{1} << 24}) {
    for (std::uint64_t seed = 1; seed <= 3; ++seed) {
      BOOST_TEST_INFO_SCOPE("seed " << seed << ", a key table of " << cache_bytes << " bytes");
      Interleaving run(seed, cache_bytes);
      for (int step = 0; step < 5000; ++step) run.step(step);
      run.check_after_restart();
    }
  }
}

}  // namespace sheaf::test
