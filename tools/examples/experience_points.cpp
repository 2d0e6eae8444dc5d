// Eight threads award points to the members of one guild document. Each award is one atomic update, so none is lost.
#include <sheaf/sheaf.h>

#include <cstdio>
#include <thread>

namespace {

constexpr std::uint64_t guild = 1'234'567'890'123'456'789;  // Discord's ids exceed 2^53.
constexpr int members = 5;
constexpr int threads = 8;
constexpr int awards = 250;

void award(const sheaf::Collection& guilds, int member, int points) {
  const auto add_points = [&] {
    return guilds.update_one({{"_id", guild}, {"members.id", member}}, {{"$inc", {{"members.$.xp", points}}}});
  };
  if (add_points().matched == 1) return;
  // Of several threads that find the member missing, the filter lets only one add them.
  guilds.update_one({{"_id", guild}, {"members.id", {{"$ne", member}}}},
                    {{"$push", {{"members", {{"id", member}, {"xp", 0}}}}}});
  add_points();
}

}  // namespace

int main() try {
  const sheaf::Collection guilds = sheaf::open_in_memory()["bot"]["guilds"];
  guilds.insert_one({{"_id", guild}, {"members", sheaf::array()}});

  std::vector<std::jthread> chatters(threads);
  for (std::jthread& chatter : chatters) {
    chatter = std::jthread([&] {
      for (int message = 0; message < awards; ++message) award(guilds, message % members, 1);
    });
  }
  chatters.clear();

  const sheaf::Array standings = guilds.find_one({{"_id", guild}}).value()["members"].as_array();
  bool right = standings.size() == members;
  for (const sheaf::Value member : standings) {
    std::puts(member.to_json().c_str());
    right &= member["xp"] == threads * awards / members;
  }
  return right ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "experience_points: %s\n", error.what());
  return 1;
}
