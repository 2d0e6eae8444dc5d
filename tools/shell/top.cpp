#include "tools/shell/top.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <thread>

#include "tools/shell/target.h"
#include "tools/shell/text.h"

namespace sheaf::shell {
namespace {

constexpr std::int32_t all_hot_spots = 256;
constexpr std::size_t max_id_size = 80;

struct Sample {
  Document status;
  ContentionCounts total;
  std::map<std::string, ContentionCounts> spots;  // The counts of the hot spots, by name.
};

std::string name_of(std::string_view collection, const Value& id, std::string_view index = {}) {
  if (!index.empty()) return escape_controls(fmt::format("{} index {}", collection, index));
  return escape_controls(fmt::format("{} {}", collection, id.is_missing() ? "" : id.to_json().substr(0, max_id_size)));
}

Sample take_sample(const Client& client) {
  const ContentionReport report = client.contention(all_hot_spots);
  Sample sample{.status = client["admin"].run_command({{"serverStatus", 1}}), .total = report.total};
  for (const HotSpot& spot : report.hottest) sample.spots[name_of(spot.collection, spot.id, spot.index)] = spot.counts;
  return sample;
}

// A document that has left the list and come back counts from zero again.
ContentionCounts growth(const ContentionCounts& from, const ContentionCounts& to) {
  if (to.conflicts < from.conflicts || to.waits < from.waits || to.failed_guards < from.failed_guards) return to;
  return {.conflicts = to.conflicts - from.conflicts,
          .aborts = to.aborts - from.aborts,
          .waits = to.waits - from.waits,
          .wait_us = to.wait_us - from.wait_us,
          .failed_guards = to.failed_guards - from.failed_guards};
}

// What happened between two samples.
class TopReport {
 public:
  TopReport(const Sample& before, const Sample& after)
      : before_(before),
        after_(after),
        seconds_(std::max(grown(before.status["uptime"], after.status["uptime"]), 0.001)) {}

  std::string load() const {
    const auto rate = [&](const char* section, const char* name) {
      return grown(before_.status[section][name], after_.status[section][name]) / seconds_;
    };
    return fmt::format(
        "Connections {}  open transactions {}  memory {} MiB\n"
        "Each second, over the last {:.1f}:  queries {:.0f}  inserts {:.0f}  updates {:.0f}  deletes {:.0f}  commits "
        "{:.0f}\n",
        after_.status["connections"]["current"].as_int64(), after_.status["transactions"]["currentOpen"].as_int64(),
        after_.status["mem"]["resident"].as_int64(), seconds_, rate("opcounters", "query"),
        rate("opcounters", "insert"), rate("opcounters", "update"), rate("opcounters", "delete"),
        rate("transactions", "totalCommitted"));
  }

  std::string hot_spots(std::size_t rows) const {
    std::multimap<std::int64_t, std::string, std::greater<>> by_heat;
    for (const auto& [name, counts] : after_.spots) {
      const auto earlier = before_.spots.find(name);
      const ContentionCounts added = earlier != before_.spots.end() ? growth(earlier->second, counts) : counts;
      const std::int64_t heat = added.conflicts + added.waits + added.failed_guards;
      if (heat > 0) by_heat.emplace(heat, row(added, name));
    }
    std::string text = "\n conflicts    aborts     waits  ms a wait  failed guards  document\n";
    text += row(growth(before_.total, after_.total), "all");
    for (auto spot = by_heat.begin(); spot != by_heat.end() && rows > 0; ++spot, --rows) text += spot->second;
    return text;
  }

 private:
  static double grown(const Value& from, const Value& to) {
    return to.as_double() - (from.is_missing() ? 0 : from.as_double());
  }

  std::string row(const ContentionCounts& counts, std::string_view name) const {
    const auto rate = [&](std::int64_t count) { return static_cast<double>(count) / seconds_; };
    const double wait_ms =
        static_cast<double>(counts.wait_us) / 1000 / std::max(1.0, static_cast<double>(counts.waits));
    return fmt::format("{:10.1f}{:10.1f}{:10.1f}{:11.2f}{:15.1f}  {}\n", rate(counts.conflicts), rate(counts.aborts),
                       rate(counts.waits), wait_ms, rate(counts.failed_guards), name);
  }

  const Sample& before_;
  const Sample& after_;
  const double seconds_;
};

std::string waiting_now(const Client& client, std::size_t rows) {
  const Document reply = client["admin"].run_command({{"currentOp", 1}, {"waitingFor", {{"$exists", true}}}});
  std::string text;
  for (const Value operation : reply["inprog"].as_array()) {
    if (rows-- == 0) break;
    const Value wait = operation["waitingFor"];
    text += fmt::format("Operation {} has waited {} ms for {}, held by {}\n", operation["opid"].to_json(),
                        wait["micros"].as_int64() / 1000,
                        name_of(wait["ns"].is_missing() ? "" : wait["ns"].as_string(), wait["_id"]),
                        wait["heldBy"].is_missing() ? "[]" : wait["heldBy"].to_json());
  }
  return text.empty() ? text : '\n' + text;
}

}  // namespace

int run_top(const TopOptions& options) {
  if (options.target.location == ":memory:")
    throw std::runtime_error("top watches a running store: give its directory or its URI");
  const Client client = options.target.open(Target::Use::Attach);
  const bool is_terminal = isatty(STDOUT_FILENO) == 1;
  Sample before;
  for (std::uint32_t shown = 1;; ++shown) {
    Sample after = take_sample(client);
    const TopReport report(before, after);
    const std::string text = report.load() + report.hot_spots(options.rows) + waiting_now(client, options.rows);
    write_all(stdout, is_terminal ? "\x1B[H\x1B[J" + text : text + '\n', "standard output");
    if (shown == options.count) return 0;
    before = std::move(after);
    std::this_thread::sleep_for(std::chrono::duration<double>(options.interval_seconds));
  }
}

}  // namespace sheaf::shell
