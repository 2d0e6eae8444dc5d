#include <algorithm>

#include "engine/bson/json.h"
#include "engine/bson/order.h"
#include "engine/bson/sort_key.h"
#include "engine/bson/validate.h"
#include "tests/fuzz/fuzzer.h"

// Whatever the validator accepts must be safe to read, and its values must sort as their keys do.
void sheaf::test::fuzz(std::string_view input) {
  const bson::DocumentView document = bson::validate(input);
  bson::to_relaxed_json(document);
  bson::ValueView previous = bson::null;
  for (const auto [name, value] : document) {
    bson::describe(value);
    const std::string key = bson::sort_key(value);
    require(bson::sort_key_size(key, false) == key.size(), "a key's size cannot be told");
    require(std::clamp(bson::compare(previous, value, nullptr), -1, 1) ==
                std::clamp(bson::sort_key(previous).compare(key), -1, 1),
            "two keys are not in the order of their values");
    previous = value;
  }
}
