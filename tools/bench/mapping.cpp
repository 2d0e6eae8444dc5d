// Measures SHEAF_FIELDS beside the same conversions written by hand. See docs/performance.md.
#include <fmt/format.h>
#include <sheaf/sheaf.h>

#include <algorithm>
#include <chrono>

namespace {

struct Item {
  std::string name;
  std::int64_t count = 0;
  double price = 0;
};
SHEAF_FIELDS(Item, name, count, price)

struct Order {
  sheaf::ObjectId id;
  std::string customer;
  sheaf::Date placed;
  bool paid = false;
  std::vector<Item> items;
};
SHEAF_FIELDS(Order, id, customer, placed, paid, items)

sheaf::Document write_by_hand(const Order& order) {
  std::vector<sheaf::Document> items;
  items.reserve(order.items.size());
  for (const Item& item : order.items)
    items.push_back({{"name", item.name}, {"count", item.count}, {"price", item.price}});
  return {{"id", order.id},
          {"customer", order.customer},
          {"placed", order.placed},
          {"paid", order.paid},
          {"items", sheaf::Array::from(items)}};
}

Order read_by_hand(const sheaf::Document& document) {
  Order order{document["id"].as_object_id(), document["customer"].as_string(), document["placed"].as_date(),
              document["paid"].as_bool()};
  for (const sheaf::Value item : document["items"].as_array())
    order.items.push_back({item["name"].as_string(), item["count"].as_int64(), item["price"].as_double()});
  return order;
}

// The best of five rounds.
template <class Work>
double nanoseconds_of(Work work) {
  constexpr int times = 100'000;
  std::chrono::duration<double, std::nano> best = std::chrono::hours(1);
  for (int round = 0; round < 5; ++round) {
    const auto start = std::chrono::steady_clock::now();
    for (int time = 0; time < times; ++time) work();
    best = std::min<decltype(best)>(best, std::chrono::steady_clock::now() - start);
  }
  return best.count() / times;
}

}  // namespace

int main() try {
  const Order order{sheaf::ObjectId::generate(),
                    "Ada Lovelace",
                    sheaf::Date::now(),
                    true,
                    {{"tea", 2, 4.5}, {"cup", 1, 9}, {"pot", 1, 25}}};
  const sheaf::Document document = sheaf::to_document(order);
  if (document.bson() != write_by_hand(read_by_hand(document)).bson()) throw std::runtime_error("the two disagree");
  fmt::print("write: {:.0f} ns, and by hand {:.0f}\n", nanoseconds_of([&] { return sheaf::to_document(order); }),
             nanoseconds_of([&] { return write_by_hand(order); }));
  fmt::print("read: {:.0f} ns, and by hand {:.0f}\n",
             nanoseconds_of([&] { return sheaf::from_document<Order>(document); }),
             nanoseconds_of([&] { return read_by_hand(document); }));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
