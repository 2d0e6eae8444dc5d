#include "query/service/changes/event_fragments.h"

#include <algorithm>

#include "engine/base/fail.h"
#include "engine/bson/builder.h"

namespace sheaf::query {

std::vector<bson::Document> split_event(bson::DocumentView event, ResumeToken token) {
  constexpr std::size_t room = bson::max_document_size - 256;  // The rest is for _id and splitEvent.
  const auto size_of = [](bson::Field field) { return field.name.size() + field.value.bytes().size() + 2; };
  std::vector<bson::Field> fields;
  for (const bson::Field field : event) {
    if (field.name == "splitEvent")
      fail(ErrorCode::ChangeStreamFatalError, "an event that is to be split cannot have the field splitEvent");
    if (field.name != "_id") fields.push_back(field);
  }
  std::ranges::stable_sort(fields, {}, size_of);

  std::vector<std::vector<bson::Field>> parts;
  for (std::size_t used = 0; const bson::Field field : fields) {
    if (parts.empty() || used + size_of(field) > room) {
      parts.emplace_back();
      used = 0;
    }
    parts.back().push_back(field);
    used += size_of(field);
  }

  std::vector<bson::Document> fragments;
  token.fragments = static_cast<std::uint16_t>(parts.size());
  for (const std::vector<bson::Field>& part : parts) {
    ++token.fragment;
    bson::Builder fragment;
    fragment.add("_id", token.to_bson())
        .open_document("splitEvent")
        .add("fragment", std::int32_t{token.fragment})
        .add("of", std::int32_t{token.fragments})
        .close();
    for (const bson::Field field : part) fragment.add(field);
    fragments.push_back(fragment.finish());
  }
  return fragments;
}

}  // namespace sheaf::query
