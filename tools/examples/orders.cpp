// Each order's payment callback arrives three times at once, while its customer tries to cancel it. An order ends up
// paid or cancelled, never both, and the till takes each payment once.
#include <sheaf/sheaf.h>

#include <cstdio>
#include <thread>

namespace {

constexpr int order_count = 50;
constexpr int price = 20;

sheaf::GuardedResult close_order(sheaf::Scope scope, const sheaf::Database& shop, int order, const char* state) {
  return sheaf::guarded_update(scope, shop["orders"], order, 1, {{"$set", {{"state", state}}}},
                               {.states = sheaf::array("open")});
}

void on_payment(const sheaf::Database& shop, const sheaf::IdempotencyKeys& callbacks, int order) {
  callbacks.run_once("payment-" + std::to_string(order), [&](sheaf::Transaction& txn) {
    if (!close_order(txn, shop, order, "paid").applied()) return "refund";
    shop["till"].update_one(txn, {{"_id", "takings"}}, {{"$inc", {{"total", price}}}});
    return "accepted";
  });
}

}  // namespace

int main() try {
  const sheaf::Database shop = sheaf::open_in_memory()["shop"];
  const sheaf::IdempotencyKeys callbacks(shop["callbacks"], {.expire_after_ms = 24 * 3600 * 1000});
  shop["till"].insert_one({{"_id", "takings"}, {"total", 0}});

  int cancelled = 0;
  for (int order = 0; order < order_count; ++order) {
    shop["orders"].insert_one({{"_id", order}, {"state", "open"}, {"version", 1}});
    const auto pay = [&] { on_payment(shop, callbacks, order); };
    const auto cancel = [&] { cancelled += close_order(sheaf::Scope::none(), shop, order, "cancelled").applied(); };
    const std::jthread racers[] = {std::jthread(pay), std::jthread(cancel), std::jthread(pay), std::jthread(pay)};
  }

  const long paid = shop["orders"].count_documents({{"state", "paid"}, {"version", 2}});
  const long refunds = shop["callbacks"].count_documents({{"result", "refund"}});
  const long takings = shop["till"].find_one().value()["total"].as_int64();
  std::printf("%ld paid, %d cancelled, %ld refunded; the till holds %ld\n", paid, cancelled, refunds, takings);
  return paid + cancelled == order_count && refunds == cancelled && takings == paid * price ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "orders: %s\n", error.what());
  return 1;
}
