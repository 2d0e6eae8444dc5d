#include "tools/shell/target.h"

#include <fmt/format.h>

#include <cstring>
#include <filesystem>

#include "sheaf/remote.h"
#include "tools/shell/text.h"

namespace sheaf::shell {
namespace {

constexpr std::size_t npos = std::string_view::npos;

// Whether a target is like localhost:27017/shop, or another database's URI. Nobody means a new directory of that name.
bool looks_like_an_address(std::string_view target) {
  const std::string_view host = target.substr(0, target.find('/'));
  return host == "localhost" || host == "127.0.0.1" || host.find(':') != npos;
}

void check_directory(const std::string& path, IfMissing if_missing) {
  if (std::filesystem::is_directory(path)) return;
  if (std::filesystem::exists(path) || path.ends_with(".js")) {
    throw std::runtime_error(fmt::format("{} is no directory: give the data directory or URI first", path));
  }
  if (looks_like_an_address(path)) {
    throw std::runtime_error(
        "a server's address is written mongodb://HOST:PORT, and such a directory with ./ in front");
  }
  if (if_missing == IfMissing::Refuse) throw std::runtime_error(fmt::format("there is no data directory {}", path));
}

// Where no server answers, libmongoc would keep trying for 30 s.
std::string with_short_wait(const std::string& uri) {
  if (strcasestr(uri.c_str(), "serverSelectionTimeoutMS=") != nullptr) return uri;
  return with_option(uri, "serverSelectionTimeoutMS=3000");
}

Client open_directory(const std::string& path) try {
  return open(path, {.on_background_error = report});
} catch (const Error& error) {
  if (error.code() != ErrorCode::DBPathInUse) throw;
  throw Error(error.code(),
              fmt::format("{0} is in use by another process. If that is sheafd, connect to it instead, at the URI that "
                          "it printed: sheaf mongodb://127.0.0.1:27017. Otherwise close it, and share the directory "
                          "with: sheafd --dbpath {0}",
                          path));
}

}  // namespace

bool is_uri(std::string_view target) {
  return target.starts_with("mongodb://") || target.starts_with("mongodb+srv://");
}

std::string with_option(const std::string& uri, std::string_view assignment) {
  const bool has_path = uri.find('/', uri.find("//") + 2) != npos;
  const char* separator = uri.find('?') != npos ? (uri.ends_with('?') ? "" : "&") : has_path ? "?" : "/?";
  return fmt::format("{}{}{}", uri, separator, assignment);
}

Client open_target(const std::string& target, IfMissing if_missing) {
  if (is_uri(target)) return connect(with_short_wait(target));
  if (target == ":memory:") return open_in_memory({.on_background_error = report});
  check_directory(target, if_missing);
  return open_directory(target);
}

std::string default_database(std::string_view target) {
  if (!is_uri(target)) return "test";
  const std::string_view address = target.substr(0, target.find('?')).substr(target.find("//") + 2);
  const std::size_t slash = address.find('/');
  return slash == npos || slash + 1 == address.size() ? "test" : std::string(address.substr(slash + 1));
}

Collection CollectionPath::open(IfMissing if_missing) const {
  const Client client = open_target(target, if_missing);
  if (!database.empty()) return client[database][name];
  const std::size_t dot = name.find('.');
  return dot == npos ? client[default_database(target)][name] : client[name.substr(0, dot)][name.substr(dot + 1)];
}

std::string full_name(const Collection& collection) { return collection.database().name() + '.' + collection.name(); }

}  // namespace sheaf::shell
