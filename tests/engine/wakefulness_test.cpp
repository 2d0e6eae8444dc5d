#include <boost/test/unit_test.hpp>
#include <semaphore>

#include "engine/base/periodic_task.h"

namespace sheaf::test {

BOOST_AUTO_TEST_CASE(a_task_goes_to_sleep_without_activity_and_activity_wakes_it) {
  Wakefulness wakefulness;
  std::counting_semaphore<> sleeps(0);
  std::atomic<int> runs = 0;
  const auto note_sleep = [&] {
    sleeps.release();
    return INT64_MAX;
  };
  const PeriodicTask task("test", 10, wakefulness, [&] { ++runs; }, note_sleep);

  sleeps.acquire();
  BOOST_TEST(!wakefulness.is_awake());
  const int runs_before = runs;
  wakefulness.note_activity();
  BOOST_TEST(wakefulness.is_awake());
  sleeps.acquire();

  BOOST_TEST(runs > runs_before + 1);
}

}  // namespace sheaf::test
