#include "engine/storage/patch.h"

#include "tests/support/documents.h"
#include "tests/support/random_values.h"

namespace sheaf::test {

BOOST_AUTO_TEST_CASE(a_patch_for_a_few_overwrites_and_one_splice_is_small_and_exact) {
  Random random(1);
  const auto text = [&](std::size_t size) {
    std::string bytes(size, 0);
    for (char& byte : bytes) byte = static_cast<char>(random.below(3));
    return bytes;
  };
  std::string value = text(8000);
  for (int round = 0; round < 500; ++round) {
    std::string next = value;
    const std::size_t splice = random.pick<std::size_t>({0, random.below(next.size()), next.size()});
    for (std::size_t left = random.below(4); left > 0; --left) next[random.below(splice + 1) % next.size()] ^= 1;
    next.replace(splice, random.below(50), text(random.below(50)));

    const std::string patch = storage::make_patch(value, next).value_or("");
    BOOST_REQUIRE(storage::apply_patch(patch, value));
    BOOST_REQUIRE(value == next);
    BOOST_REQUIRE(patch.size() < 400U);
  }
  BOOST_TEST(!storage::make_patch(value, text(8000)));
}

}  // namespace sheaf::test
