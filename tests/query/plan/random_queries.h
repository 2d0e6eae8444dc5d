#pragma once

#include <fmt/format.h>

#include "tests/support/random_values.h"

namespace sheaf::test {

// Filters and documents over a few small values, with arrays at every level, so that most filters match something.
class RandomQueries {
 public:
  explicit RandomQueries(std::uint64_t seed) : random_(seed), with_arrays_(seed % 2 == 0) {}

  std::string path() { return random_.pick({"a", "a.x", "a.y", "b", "a.0"}); }

  std::string any_value(int depth = 2) {
    const std::size_t kind = depth == 0 ? 0 : random_.below(with_arrays_ ? 6 : 4);
    if (kind < 2) return random_.pick({"null", "1", "2", "2.0", "2L", "3", "NaN", "'a'", "'ab'", "'B'", "true"});
    if (kind < 4 && random_.one_in(8)) return "{}";
    if (kind < 4) {
      return fmt::format("{{{}: {}, y: {}}}", random_.pick({"x", "x", "z"}), any_value(depth - 1), any_value(0));
    }
    return random_.one_in(5) ? "[]" : fmt::format("[{}, {}]", any_value(depth - 1), any_value(depth - 1));
  }

  std::string filter(int depth = 2) {
    if (random_.one_in(8)) return fmt::format("{{$expr: {}}}", expression(depth));
    if (depth == 0 || random_.one_in(3)) return fmt::format("{{{}: {}}}", path(), test());
    return fmt::format("{{{}: [{}, {}]}}", random_.pick({"$and", "$and", "$or", "$nor"}), filter(depth - 1),
                       filter(depth - 1));
  }

  std::string direction() { return random_.pick({"1", "-1"}); }

 private:
  std::string expression(int depth) {
    if (depth > 0 && random_.one_in(3)) {
      return fmt::format("{{{}: [{}, {}]}}", random_.pick({"$and", "$or"}), expression(depth - 1),
                         expression(depth - 1));
    }
    if (random_.one_in(6)) return fmt::format("{{$in: ['${}', [{}, {}]]}}", path(), any_value(0), any_value(1));
    return fmt::format("{{{}: ['${}', {}]}}", random_.pick({"$eq", "$eq", "$ne", "$gt", "$gte", "$lt", "$lte"}), path(),
                       any_value(0));
  }

  std::string comparison() {
    const std::string operand =
        random_.one_in(20) ? random_.pick({"{$minKey: 1}", "{$maxKey: 1}"}) : any_value(random_.one_in(4) ? 1 : 0);
    return fmt::format("{}: {}", random_.pick({"$eq", "$ne", "$gt", "$gte", "$lt", "$lte"}), operand);
  }

  std::string test() {
    switch (random_.below(10)) {
      case 0:
        return fmt::format("{{{}: [{}, {}]}}", random_.pick({"$in", "$nin", "$all"}), any_value(1), any_value(0));
      case 1:
        return random_.pick(
            {"{$exists: true}", "{$exists: false}", "{$type: 'string'}", "{$type: 'null'}", "{$regex: '^ab?'}"});
      case 2:
        return fmt::format("{{$elemMatch: {{{}}}}}", comparison());
      case 3:
        return fmt::format("{{$elemMatch: {{x: {{{}}}, y: {{{}}}}}}}", comparison(), comparison());
      case 4:
        return fmt::format("{{$not: {{{}}}}}", comparison());
      default:
        return fmt::format("{{{}}}", comparison());
    }
  }

  Random random_;
  bool with_arrays_;
};

}  // namespace sheaf::test
