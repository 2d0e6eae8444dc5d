#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

// The paths of update operators, whose parts may be `$`, `$[]` or `$[identifier]`.
namespace sheaf::query {

// Throws unless the path is one that an operator can take.
void check_update_path(std::string_view path);

inline bool is_array_selector(std::string_view part) { return part.starts_with("$[") && part.ends_with(']'); }
inline std::string_view identifier_of(std::string_view selector) { return selector.substr(2, selector.size() - 3); }

bool has_array_selector(std::string_view path);

// The offset in `path` of its `$` part, if it has one.
std::optional<std::size_t> find_positional(std::string_view path);

// The array position that a part names. Unlike a filter, an update takes leading zeros.
std::optional<std::size_t> update_position(std::string_view part);

// The order in which fields are visited and new ones are added: by bytes, but numbers by value.
bool name_precedes(std::string_view left, std::string_view right);

// Compares paths part by part, so the paths below a field are neighbours, and follow the field's own.
bool path_precedes(std::string_view left, std::string_view right);

// Whether one path holds the other, or they treat one field both as an array to select from and as something else.
bool paths_conflict(std::string_view left, std::string_view right);

}  // namespace sheaf::query
