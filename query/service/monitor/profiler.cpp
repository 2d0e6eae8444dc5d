#include "query/service/monitor/profiler.h"

namespace sheaf::query {

Profiler::Settings Profiler::settings_of(std::string_view database) const {
  const Lock lock(mutex_);
  const auto found = settings_.find(database);
  return found != settings_.end() ? found->second : Settings{.level = default_level_};
}

void Profiler::set(std::string_view database, Settings settings) {
  if (settings.level != Level::Off) may_be_on_ = true;
  const Lock lock(mutex_);
  settings_.insert_or_assign(std::string(database), std::move(settings));
}

void Profiler::reset(std::string_view database) {
  const Lock lock(mutex_);
  settings_.erase(std::string(database));
}

void Profiler::set_default_level(Level level) {
  if (level != Level::Off) may_be_on_ = true;
  const Lock lock(mutex_);
  default_level_ = level;
}

}  // namespace sheaf::query
