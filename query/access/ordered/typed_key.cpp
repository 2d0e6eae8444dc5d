#include "query/access/ordered/typed_key.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "engine/bson/sort_key.h"
#include "query/lang/common/path.h"

namespace sheaf::query {
namespace {

// In place of a type: the value has to be read from the document.
constexpr char undecodable = '\x80';
constexpr char missing = static_cast<char>(bson::Type::Missing);

char type_byte(const IndexSpec& spec, std::size_t field, bson::DocumentView document, const KeyTuples& tuples) {
  const bson::ValueView value = tuples.values[field];
  if (tuples.arrays[field] != 0) return undecodable;
  if (!value.is_missing())
    return bson::can_decode_sort_key(value, spec.collator.get()) ? static_cast<char>(value.type()) : undecodable;
  // A projection of "a.b" shows an `a` that lacks `b`.
  const PathView path(spec.paths[field]);
  return !path.is_last() && document.contains(path.head()) ? undecodable : missing;
}

}  // namespace

std::string describe_types(const IndexSpec& spec, bson::DocumentView document, const KeyTuples& tuples) {
  const std::size_t count = spec.paths.size();
  std::array<char, max_key_fields> types;
  bool is_usual = true;
  for (std::size_t field = 0; field < count; ++field) {
    const bson::ValueView value = tuples.values[field];
    types[field] = type_byte(spec, field, document, tuples);
    is_usual = is_usual && types[field] != missing && types[field] == static_cast<char>(bson::usual_type(value)) &&
               (field == 0 || tuples.values[field - 1].bytes().data() < value.bytes().data());
  }
  if (is_usual) return {};

  std::array<std::uint8_t, max_key_fields> order;
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(std::span(order).first(count), {}, [&](std::uint8_t field) {
    const bool has_place = types[field] != missing && types[field] != undecodable;
    return std::pair(has_place ? tuples.values[field].bytes().data() - document.bytes().data() : PTRDIFF_MAX, field);
  });
  std::string payload;
  for (const std::uint8_t field : std::span(order).first(count))
    payload.append({static_cast<char>(field), types[field]});
  return payload;
}

void split_key(const AccessPath& path, std::string_view key, std::size_t count, FieldKeys& keys) {
  key.remove_prefix(path.index->prefix().size());
  for (std::size_t field = 0; field < count; ++field) {
    const bool is_last = field + 1 == path.fields.size();
    keys[field] = is_last ? key : key.substr(0, bson::sort_key_size(key, path.fields[field].is_descending));
    key.remove_prefix(keys[field].size());
  }
}

std::optional<bson::DocumentView> KeyDecoder::decode(const StoredEntry& entry) {
  split_key(path_, entry.key, std::bit_width(wanted_), keys_);
  document_.reset();
  open_path_ = {};
  const bool is_usual = entry.payload.empty();
  for (std::size_t at = 0; at < path_.fields.size(); ++at) {
    const std::size_t field = is_usual ? at : static_cast<unsigned char>(entry.payload[2 * at]);
    const char type = is_usual ? missing : entry.payload[2 * at + 1];
    if ((wanted_ & bit_for(field)) == 0 || (!is_usual && type == missing)) continue;
    if (type == undecodable) return std::nullopt;
    const KeyField& key = path_.fields[field];
    add(key.path, bson::decode_sort_key(keys_[field], key.is_descending, static_cast<bson::Type>(type), buffer_));
  }
  add({}, {});
  return document_.finish_view();
}

// Values come in the order of the document, so those of one subdocument come together. The empty path closes them all.
void KeyDecoder::add(std::string_view path, bson::ValueView value) {
  while (!path.starts_with(open_path_)) {
    open_path_.remove_suffix(1);
    open_path_ = open_path_.substr(0, open_path_.rfind('.') + 1);
    document_.close();
  }
  PathView rest(path.substr(open_path_.size()));
  for (; !rest.is_last(); rest = rest.tail()) document_.open_document(rest.head());
  open_path_ = path.substr(0, path.size() - rest.head().size());
  document_.add(rest.head(), value);
}

}  // namespace sheaf::query
