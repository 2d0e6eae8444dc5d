#pragma once

#include <functional>

namespace sheaf {

// Places inside a call where a test can stop a thread, to force a race.
enum class PausePoint { AfterRead, DatabaseListed, IndexLoaded, IndexBuildAwaited };

// Empty except on the threads that tests start.
inline thread_local std::function<void(PausePoint)>* pause_handler = nullptr;

inline void pause_at(PausePoint point) {
  if (pause_handler != nullptr) (*pause_handler)(point);
}

}  // namespace sheaf
