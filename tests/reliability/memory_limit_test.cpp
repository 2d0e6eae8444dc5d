// A store in a process whose address space is really limited.
#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include <fstream>

#include "query/service/instance.h"
#include "tests/reliability/real_disk.h"

namespace sheaf::test {
namespace {

constexpr int huge_count = 12;

// While it lives, the process can map only `extra` more bytes.
class LimitedMemory {
 public:
  explicit LimitedMemory(std::int64_t extra) {
    getrlimit(RLIMIT_AS, &before_);
    taken_.reserve(1 << 16);
    rlim_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    // What earlier tests have freed is still mapped, so it is taken first.
    limit_to(pages * getpagesize());
    while (char* block = new (std::nothrow) char[4 * mib]) taken_.emplace_back(block);
    limit_to(pages * getpagesize() + extra);
  }
  ~LimitedMemory() { setrlimit(RLIMIT_AS, &before_); }

 private:
  void limit_to(rlim_t bytes) const {
    const rlimit limited{.rlim_cur = bytes, .rlim_max = before_.rlim_max};
    setrlimit(RLIMIT_AS, &limited);
  }

  rlimit before_{};
  std::vector<std::unique_ptr<char[]>> taken_;
};

}  // namespace

BOOST_FIXTURE_TEST_CASE(large_reads_and_writes_fail_cleanly_under_a_memory_limit_and_work_again_without_it,
                        TemporaryDatabase, *boost::unit_test::enable_if<!is_sanitized>()) {
  insert_noise(*this, 0, huge_count, 15 * mib);
  int added = 0;
  int refused = 0;
  for (const std::int64_t extra : {4 * mib, 24 * mib, 48 * mib}) {
    reopen();
    const LimitedMemory limited(extra);
    for (int id = 0; id < huge_count; ++id) {
      try {
        const ErrorCode code = error_from(fmt::format("{{count: 'c', query: {{_id: {0}, n: {0}}}}}", id));
        BOOST_TEST((code == no_error || code == ErrorCode::ExceededMemoryLimit), code);
        refused += code == no_error ? 0 : 1;
        added += error_from("{insert: 'small', documents: [{pad: 1}]}") == no_error ? 1 : 0;
      } catch (const std::bad_alloc&) {
        ++refused;
      }
    }
  }
  BOOST_TEST(refused > 0);
  insert_noise(*this, huge_count, 1, 15 * mib);
  BOOST_TEST(count_in(*this) == huge_count + 1);
  BOOST_TEST(count_in(*this, "small") == added);
}

}  // namespace sheaf::test
