#include "query/service/monitor/log.h"

#include <fmt/format.h>

#include "engine/base/clock.h"
#include "engine/bson/builder.h"
#include "engine/bson/json.h"

namespace sheaf::query {
namespace {

constexpr std::size_t max_value_bytes = 4096;
constexpr std::int64_t max_lines_per_second = 100;
constexpr std::size_t kept_lines = 1024;

bool can_be_shown(bson::ValueView value) {
  return value.bytes().size() <= max_value_bytes &&
         !bson::to_relaxed_json(bson::Builder().add("", value).finish_view()).empty();
}

// JSON lets DEL and the C1 controls stand as they are, but a terminal that shows the log would obey them.
std::string escape_remaining_controls(std::string_view json) {
  std::string escaped;
  for (std::size_t at = 0; at < json.size(); ++at) {
    const bool is_c1 = json[at] == '\xC2' && static_cast<unsigned char>(json[at + 1]) < 0xA0;
    if (is_c1 || json[at] == '\x7F') {
      escaped += fmt::format("\\u{:04x}", static_cast<unsigned char>(json[is_c1 ? ++at : at]));
    } else {
      escaped += json[at];
    }
  }
  return escaped;
}

}  // namespace

std::string log_line(Severity severity, std::string_view component, std::string_view message,
                     bson::DocumentView attributes) {
  bson::Builder line;
  line.add("t", bson::Value(bson::Date{wall_ms()})).add("s", std::string(1, static_cast<char>(severity)));
  line.add("c", component).add("msg", message).open_document("attr");
  for (const auto [name, value] : attributes) {
    can_be_shown(value) ? line.add(name, value) : line.add(name, bson::describe(value));
  }
  return escape_remaining_controls(bson::to_relaxed_json(line.close().finish_view()));
}

std::optional<std::int64_t> RateLimit::admit(std::int64_t now_ms, std::int64_t lines_per_second) {
  const std::lock_guard lock(mutex_);
  if (now_ms / 1000 > second_) {
    second_ = now_ms / 1000;
    passed_ = 0;
  }
  if (passed_ >= lines_per_second) {
    ++dropped_;
    return std::nullopt;
  }
  ++passed_;
  return std::exchange(dropped_, 0);
}

void Log::write(Severity severity, std::string_view component, std::string_view message,
                bson::DocumentView attributes) {
  if (is_quiet_ && severity == Severity::Information) return;
  RateLimit& limit = severity == Severity::Information ? information_
                     : severity == Severity::Warning   ? warnings_
                                                       : errors_;
  const std::optional<std::int64_t> dropped = limit.admit(steady_ms(), max_lines_per_second);
  if (!dropped) return;
  bson::Builder all;
  all.add_fields(attributes);
  if (*dropped > 0) all.add("droppedBefore", *dropped);
  write_line(log_line(severity, component, message, all.finish_view()));
}

void Log::write_line(std::string_view line) {
  sink_(line);
  const std::lock_guard lock(mutex_);
  if (latest_.size() == kept_lines) latest_.pop_front();
  latest_.emplace_back(line);
  ++total_;
}

Log::Tail Log::tail() const {
  const std::lock_guard lock(mutex_);
  return {.total = total_, .lines = {latest_.begin(), latest_.end()}};
}

}  // namespace sheaf::query
