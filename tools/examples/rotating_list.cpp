// Eight threads take turns from one list, each moving its head to the back. Every name comes up equally often.
#include <sheaf/sheaf.h>

#include <cstdio>
#include <thread>

namespace {

constexpr int threads = 8;
constexpr int turns = 100;

// One step both rotates the list and returns it as it was, so no two callers see the same turn.
std::string take_turn(const sheaf::Collection& lists) {
  static const sheaf::Array rotate = sheaf::Value::from_json(R"([{"$set": {"names": {"$concatArrays": [
      {"$slice": ["$names", 1, {"$size": "$names"}]}, {"$slice": ["$names", 1]}]}}}])")
                                         .as_array();
  const sheaf::Document before = lists.find_one_and_update({{"_id", "on call"}}, rotate).value();
  return std::string(before["names"][0].as_string());
}

}  // namespace

int main() try {
  const sheaf::Database team = sheaf::open_in_memory()["team"];
  const sheaf::Array names = sheaf::array("Ada", "Grace", "Edsger", "Barbara");
  team["lists"].insert_one({{"_id", "on call"}, {"names", names}});

  std::vector<std::jthread> callers(threads);
  for (std::jthread& caller : callers) {
    caller = std::jthread([&] {
      for (int turn = 0; turn < turns; ++turn) {
        team["turns"].update_one({{"_id", take_turn(team["lists"])}}, {{"$inc", {{"turns", 1}}}}, {.upsert = true});
      }
    });
  }
  callers.clear();

  for (const sheaf::Document& tally : team["turns"].find({}, {.sort = {{"_id", 1}}})) {
    std::puts(tally.to_json().c_str());
  }
  return team["turns"].count_documents({{"turns", threads * turns / 4}}) == 4 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "rotating_list: %s\n", error.what());
  return 1;
}
