// Sixteen threads rush for 100 coupons, and every user asks twice. A claim changes three collections, all or nothing.
// Usage: coupon_rush [EMPTY_DIRECTORY]. Without one the store is in memory.
#include <sheaf/sheaf.h>

#include <atomic>
#include <cstdio>
#include <thread>

namespace {

constexpr int stock = 100;
constexpr int users = 400;
constexpr int threads = 16;
constexpr int coupon_value = 5;

enum class Answer { Claimed, Repeat, SoldOut };
struct SoldOut {};

Answer claim(const sheaf::Database& shop, int user) try {
  shop.client().with_transaction([&](sheaf::Transaction& txn) {
    shop["claims"].insert_one(txn, {{"user", user}, {"coupon", "NEWYEAR"}});
    const auto taken =
        shop["coupons"].update_one(txn, {{"_id", "NEWYEAR"}, {"stock", {{"$gt", 0}}}}, {{"$inc", {{"stock", -1}}}});
    if (taken.modified == 0) throw SoldOut{};
    shop["wallets"].update_one(txn, {{"_id", user}}, {{"$inc", {{"credit", coupon_value}}}}, {.upsert = true});
  });
  return Answer::Claimed;
} catch (const SoldOut&) {
  return Answer::SoldOut;
} catch (const sheaf::Error& error) {
  // Caught out here: inside, the duplicate has aborted the transaction already.
  if (error.code() != sheaf::ErrorCode::DuplicateKey) throw;
  return Answer::Repeat;
}

bool check(const char* entry, long found, long expected) {
  std::printf("  %-26s %4ld   expected %4ld   %s\n", entry, found, expected, found == expected ? "ok" : "WRONG");
  return found == expected;
}

}  // namespace

int main(int count, char** arguments) try {
  const sheaf::Database shop = (count > 1 ? sheaf::open(arguments[1]) : sheaf::open_in_memory())["shop"];
  shop["coupons"].insert_one({{"_id", "NEWYEAR"}, {"stock", stock}});
  shop["claims"].create_index({{"user", 1}, {"coupon", 1}}, {.unique = true});
  shop.run_command({{"create", "wallets"}});

  std::atomic<int> next_request = 0;
  std::atomic<int> answers[3] = {};
  std::vector<std::jthread> crowd(threads);
  for (std::jthread& thread : crowd) {
    thread = std::jthread([&] {
      for (int request = next_request++; request < 2 * users; request = next_request++) {
        ++answers[static_cast<int>(claim(shop, request / 2))];
      }
    });
  }
  crowd.clear();

  const auto& [claimed, repeats, too_late] = answers;
  std::printf("%d users on %d threads each asked twice for one of %d coupons.\n", users, threads, stock);
  std::printf("%d got one, %d had one already, and %d came too late. The ledger:\n", claimed.load(), repeats.load(),
              too_late.load());
  const sheaf::Document total{{"$group", {{"_id", nullptr}, {"credit", {{"$sum", "$credit"}}}}}};
  const sheaf::Document wallets = shop["wallets"].aggregate(sheaf::array(total)).next().value();
  bool balanced = check("requests granted", claimed, stock);
  balanced &= check("coupons left", shop["coupons"].find_one().value()["stock"].as_int64(), 0);
  balanced &= check("claims recorded", shop["claims"].count_documents(), stock);
  balanced &= check("different users", static_cast<long>(shop["claims"].distinct("user").size()), stock);
  balanced &= check("credit in wallets", wallets["credit"].as_int64(), stock * coupon_value);
  return balanced ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "coupon_rush: %s\n", error.what());
  return 1;
}
