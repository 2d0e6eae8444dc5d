// The compiler must warn of this.
#include <sheaf/sheaf.h>

std::string_view name_of_first(const sheaf::Collection& users) { return (*users.find_one())["name"].as_string(); }
