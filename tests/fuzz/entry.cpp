#include <cstdint>

#include "sheaf/error.h"
#include "tests/fuzz/fuzzer.h"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  try {
    sheaf::test::fuzz({reinterpret_cast<const char*>(bytes), size});
  } catch (const sheaf::Error& error) {
    sheaf::test::require(error.code() != sheaf::ErrorCode::InternalError, error.what());
  }
  return 0;
}
