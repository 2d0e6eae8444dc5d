#include "query/service/auth/privilege.h"

#include <algorithm>
#include <set>

#include "engine/base/fail.h"
#include "query/catalog/system_collections.h"
#include "query/lang/common/arguments.h"

namespace sheaf::query {
namespace {

constexpr std::size_t max_resources = 10'000;

Resource parse_resource(bson::DocumentView given) {
  Arguments fields(given, "a resource");
  const bool is_cluster = fields.truth("cluster").value_or(false);
  const bool is_anything = fields.truth("anyResource").value_or(false);
  const auto database = fields.string("db");
  const auto collection = fields.string("collection");
  fields.refuse({"system_buckets"});
  fields.finish();
  if (given.size() == 1 && (is_cluster || is_anything))
    return {.kind = is_cluster ? Resource::Kind::Cluster : Resource::Kind::Anything};
  if (given.size() != 2 || !database || !collection) {
    fail(ErrorCode::BadValue, "a resource is {{db, collection}}, {{cluster: true}} or {{anyResource: true}}");
  }
  return {.database = std::string(*database), .collection = std::string(*collection)};
}

Privileges::Actions parse_actions(bson::ArrayView names) {
  if (names.empty()) fail(ErrorCode::BadValue, "a privilege needs at least one action");
  Privileges::Actions actions;
  for (const bson::ValueView name : names) {
    if (!name.is_string()) fail(ErrorCode::TypeMismatch, "an action is a string");
    const std::optional<std::size_t> number = find_action(name.as_string());
    if (!number) fail(ErrorCode::BadValue, "there is no action '{}'", name.as_string());
    actions.set(*number);
  }
  return actions;
}

}  // namespace

bool Resource::covers(std::string_view other_database, std::string_view other_collection) const {
  if (kind != Kind::Names) return kind == Kind::Anything;
  const bool is_internal = other_database == "local" || other_database == "config";
  return (database.empty() ? !is_internal : database == other_database) &&
         (collection.empty() ? other_collection != profile_collection : collection == other_collection);
}

Privileges Privileges::parse(bson::ArrayView given) {
  Privileges parsed;
  for (const bson::ValueView entry : given) {
    if (!entry.is_document()) fail(ErrorCode::TypeMismatch, "a privilege is a document");
    Arguments fields(entry.as_document(), "a privilege");
    const Resource resource = parse_resource(fields.required("resource", &Arguments::document));
    parsed.add(resource, parse_actions(fields.required("actions", &Arguments::array)));
    fields.finish();
  }
  return parsed;
}

void Privileges::push_all(bson::Builder& out) const {
  for (const auto& [resource, actions] : entries_) {
    out.open_document().open_document("resource");
    if (resource.kind == Resource::Kind::Names) {
      out.add("db", resource.database).add("collection", resource.collection);
    } else {
      out.add(resource.kind == Resource::Kind::Cluster ? "cluster" : "anyResource", true);
    }
    std::set<std::string_view> names;
    for (std::size_t number = 0; number < max_actions; ++number) {
      if (actions[number]) names.insert(action_name(number));
    }
    out.close().open_array("actions");
    for (const std::string_view name : names) out.push(name);
    out.close().close();
  }
}

void Privileges::add(const Resource& resource, Actions actions) {
  if (const auto found = std::ranges::find(entries_, resource, &Entry::resource); found != entries_.end()) {
    found->actions |= actions;
  } else if (actions.any()) {
    if (entries_.size() == max_resources)
      fail(ErrorCode::BadValue, "a role or a user may have privileges on {} resources", max_resources);
    entries_.push_back({resource, actions});
  }
}

void Privileges::add(const Privileges& more) {
  for (const auto& [resource, actions] : more.entries_) add(resource, actions);
}

void Privileges::remove(const Privileges& revoked) {
  for (const auto& [resource, actions] : revoked.entries_) {
    if (const auto found = std::ranges::find(entries_, resource, &Entry::resource); found != entries_.end())
      found->actions &= ~actions;
  }
  std::erase_if(entries_, [](const Entry& entry) { return entry.actions.none(); });
}

bool Privileges::allow(Action action, std::string_view database, std::string_view collection) const {
  return std::ranges::any_of(entries_, [&](const Entry& entry) {
    const bool has_all = entry.actions[static_cast<std::size_t>(Action::AnyAction)];
    if (!has_all && !entry.actions[static_cast<std::size_t>(action)]) return false;
    if (action == Action::AnyAction) return entry.resource.kind == Resource::Kind::Anything;
    return is_on_server(action) ? entry.resource.kind != Resource::Kind::Names
                                : entry.resource.covers(database, collection);
  });
}

bool Privileges::allow_anything_on(std::string_view database, std::string_view collection) const {
  return std::ranges::any_of(entries_, [&](const Entry& entry) {
    return entry.resource.covers(database, collection.empty() ? entry.resource.collection : collection);
  });
}

bool Privileges::are_confined_to(std::string_view database) const {
  return std::ranges::all_of(entries_, [&](const Entry& entry) { return entry.resource.database == database; });
}

}  // namespace sheaf::query
