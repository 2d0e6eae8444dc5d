// Changes the structure of BSON inputs. Changing their bytes would nearly always break a length, and end at the
// validator.
#include <vector>

#include "engine/bson/builder.h"
#include "engine/bson/validate.h"
#include "sheaf/error.h"
#include "tests/support/random_values.h"

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names.
extern "C" std::size_t LLVMFuzzerMutate(char* bytes, std::size_t size, std::size_t max_size);

namespace sheaf::test {
namespace {

void collect(bson::DocumentView document, std::vector<bson::Field>& fields) {
  for (const bson::Field field : document) {
    fields.push_back(field);
    if (field.value.is_container()) collect(field.value.as_document(), fields);
  }
}

std::vector<bson::Field> fields_in(std::string_view input) try {
  std::vector<bson::Field> fields;
  collect(bson::validate(input), fields);
  return fields;
} catch (const Error&) {
  return {};
}

// Rewrites one field of a document, at any depth, with the help of another.
struct Mutation {
  void copy(bson::DocumentView document, bson::Builder& out) {
    for (const bson::Field field : document) {
      if (field.name.data() == target.name.data()) {
        rewrite(out);
      } else if (field.value.is_container()) {
        copy(field.value.as_document(), out.open(field.name, field.value.type()));
        out.close();
      } else {
        out.add(field);
      }
    }
  }

  std::string changed(std::string_view text) {
    std::string bytes = std::string(text) + std::string(8, 0);
    bytes.resize(LLVMFuzzerMutate(bytes.data(), text.size(), bytes.size()));
    return bytes;
  }

  void rewrite(bson::Builder& out) {
    const auto [name, value] = target;
    const std::size_t kind = random.below(9);  // The last removes it.
    if (kind == 0) out.add(donor);
    if (kind == 1) out.add(target).add(donor);
    if (kind == 2) out.add(name, donor.value);
    if (kind == 3) out.add(donor.name, value);
    if (kind == 4) out.add(changed(name).c_str(), value);  // NOLINT(readability-redundant-string-cstr): up to a zero.
    if (kind == 5)
      out.open(name, random.pick({bson::Type::Array, bson::Type::Document})).add(donor.name, value).close();
    if (kind == 6) out.add(name, random_value(random));
    if (kind == 7) value.is_string() ? out.add(name, changed(value.as_string())) : out.add(name, random_number(random));
  }

  Random& random;
  bson::Field target;
  bson::Field donor;
};

std::size_t mutate(std::string_view input, std::string_view other, char* output, std::size_t max_size, unsigned seed) {
  const std::vector<bson::Field> fields = fields_in(input);
  const std::vector<bson::Field> donors = fields_in(other);
  if (fields.empty() || donors.empty()) return 0;
  Random random(seed);
  bson::Builder out;
  Mutation{random, fields[random.below(fields.size())], donors[random.below(donors.size())]}.copy(
      bson::DocumentView(input.data()), out);
  const std::string_view result = out.finish_view().bytes();
  return result.size() <= max_size ? result.copy(output, max_size) : 0;
}

}  // namespace
}  // namespace sheaf::test

extern "C" std::size_t LLVMFuzzerCustomMutator(char* bytes, std::size_t size, std::size_t max_size, unsigned seed) {
  const std::size_t changed = sheaf::test::mutate({bytes, size}, {bytes, size}, bytes, max_size, seed);
  return changed > 0 ? changed : size;
}

extern "C" std::size_t LLVMFuzzerCustomCrossOver(const char* first, std::size_t first_size, const char* second,
                                                 std::size_t second_size, char* output, std::size_t max_size,
                                                 unsigned seed) {
  return sheaf::test::mutate({first, first_size}, {second, second_size}, output, max_size, seed);
}
// NOLINTEND(readability-identifier-naming)
