#pragma once

#include <string>
#include <vector>

namespace sheaf::query {

// Makes a new store at `to` of what can be read at `from`, which stays as it is. Returns a sentence for each loss.
std::vector<std::string> salvage(const std::string& from, const std::string& to);

}  // namespace sheaf::query
