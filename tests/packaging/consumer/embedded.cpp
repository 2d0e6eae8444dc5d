#include <sheaf/sheaf.h>

#include <iostream>

struct SoldOut {};

int main() try {
  auto client = sheaf::open("data");
  auto coupons = client["shop"]["coupons"];
  auto claims = client["shop"]["claims"];
  coupons.insert_one({{"_id", "NEWYEAR"}, {"stock", 100}});

  client.with_transaction([&](sheaf::Transaction& txn) {
    auto taken = coupons.update_one(txn, {{"_id", "NEWYEAR"}, {"stock", {{"$gt", 0}}}}, {{"$inc", {{"stock", -1}}}});
    if (taken.modified == 0) throw SoldOut{};
    claims.insert_one(txn, {{"user", "u1"}, {"coupon", "NEWYEAR"}});
  });
  std::cout << claims.count_documents({{"coupon", "NEWYEAR"}}) << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
