#pragma once

#include <bitset>
#include <string>
#include <vector>

#include "engine/bson/builder.h"
#include "query/service/auth/action.h"

namespace sheaf::query {

// An action that a request needs. An empty name stands for every database, or for every collection of one.
struct RequiredAction {
  bool operator==(const RequiredAction&) const = default;

  Action action;
  std::string database;
  std::string collection;
};

// What a privilege applies to.
struct Resource {
  enum class Kind { Names, Cluster, Anything };

  // An empty name matches any, but for the databases local and config and the profiler's collection.
  bool covers(std::string_view other_database, std::string_view other_collection) const;

  bool operator==(const Resource&) const = default;

  Kind kind = Kind::Names;
  std::string database;
  std::string collection;
};

// The actions that are allowed on each of some resources.
class Privileges {
 public:
  using Actions = std::bitset<max_actions>;

  static Privileges parse(bson::ArrayView given);  // Reads [{resource, actions}], or throws.
  void push_all(bson::Builder& out) const;         // Writes the same into an open array.

  void add(const Resource& resource, Actions actions);
  void add(const Privileges& more);
  void remove(const Privileges& revoked);

  bool allow(Action action, std::string_view database, std::string_view collection) const;
  bool allow_anything_on(std::string_view database,
                         std::string_view collection) const;  // Or, with no collection, in it.
  bool are_confined_to(std::string_view database) const;

 private:
  struct Entry {
    Resource resource;
    Actions actions;
  };

  std::vector<Entry> entries_;  // Each has another resource, and at least one action.
};

}  // namespace sheaf::query
