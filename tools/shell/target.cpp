#include "tools/shell/target.h"

#include <fmt/format.h>

#include <cstring>
#include <filesystem>
#include <regex>
#include <thread>

#include "sheaf/remote.h"
#include "sheaf/server.h"
#include "tools/shell/text.h"

namespace sheaf::shell {
namespace {

constexpr std::size_t npos = std::string_view::npos;

// Whether a target is like localhost:27017/shop, or another database's URI. Nobody means a new directory of that name.
bool looks_like_an_address(std::string_view target) {
  const std::string_view host = target.substr(0, target.find('/'));
  return host == "localhost" || host == "127.0.0.1" || host.find(':') != npos;
}

void check_directory(const std::string& path, Target::Use use) {
  if (std::filesystem::is_directory(path)) return;
  if (std::filesystem::exists(path) || path.ends_with(".js")) {
    throw std::runtime_error(fmt::format("{} is no directory: give the data directory or URI first", path));
  }
  if (looks_like_an_address(path)) {
    throw std::runtime_error(
        "a server's address is written mongodb://HOST:PORT, and such a directory with ./ in front");
  }
  if (use != Target::Use::Create) throw std::runtime_error(fmt::format("there is no data directory {}", path));
}

// Where no server answers, libmongoc would keep trying for 30 s.
std::string with_short_wait(const std::string& uri) {
  if (strcasestr(uri.c_str(), "serverSelectionTimeoutMS=") != nullptr) return uri;
  return with_option(uri, "serverSelectionTimeoutMS=3000");
}

struct CreatedStore {
  Client client;
  std::filesystem::path path;
  std::filesystem::path first_made;  // The outermost directory that did not exist. Empty if the store's own did.
};

std::vector<CreatedStore>& created_stores() {
  static std::vector<CreatedStore> stores;
  return stores;
}

Client open_unshared(const std::string& path, Target::Use use) {
  namespace fs = std::filesystem;
  const bool is_new = !fs::exists(fs::path(path) / "SHEAF");
  fs::path first_made;
  for (fs::path each = fs::weakly_canonical(fs::absolute(path)); !fs::exists(each); each = each.parent_path())
    first_made = each;
  Client client = open(
      path,
      {.on_background_error = report, .must_exist = use != Target::Use::Create, .read_only = use == Target::Use::Read});
  if (is_new) {
    created_stores().push_back({client, fs::canonical(path), first_made});
    report(fmt::format("Created a new store in {}.", path));
  }
  try {
    if (use != Target::Use::Read) allow_attach(client, {.hands_over = true});
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): where the directory cannot hold a socket, others must wait.
  }
  return client;
}

Client attach_to(const Target& target, Target::Use use) {
  const LoginOptions& login = target.login;
  return attach(target.location, {.read_only = use == Target::Use::Read,
                                  .user = login.user,
                                  .password = login.password,
                                  .user_database = login.database.empty() ? "admin" : login.database});
}

// An owner that is just starting or stopping holds the directory, and does not listen.
Client open_or_attach(const Target& target, Target::Use use) {
  constexpr int attempts = 40;
  for (int attempt = 1;; ++attempt) {
    try {
      return open_unshared(target.location, use);
    } catch (const Error& in_use) {
      if (in_use.code() != ErrorCode::DBPathInUse || attempt == attempts) throw;
    }
    try {
      return attach_to(target, use);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::HostUnreachable) throw;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(25));
  }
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

Client Target::open(Use use) const {
  if (is_read_only && use != Use::Attach) use = Use::Read;
  if (is_read_only && (is_uri(location) || location == ":memory:"))
    throw std::runtime_error("--readOnly is for a data directory: on a server, log in as a user with the role read");
  if (is_uri(location)) return connect(with_short_wait(location));
  if (location == ":memory:") return open_in_memory({.on_background_error = report});
  check_directory(location, use);
  return use == Use::Attach ? attach_to(*this, is_read_only ? Use::Read : use) : open_or_attach(*this, use);
}

void remove_unused_stores() noexcept try {
  namespace fs = std::filesystem;
  for (const auto& [client, path, first_made] : std::exchange(created_stores(), {})) {
    const Document users = client["admin"].run_command({{"usersInfo", {{"forAllDBs", true}}}});
    const Document status = client["admin"].run_command({{"serverStatus", 1}});
    const bool is_used = !client.list_database_names().empty() || !users["users"].as_array().empty() ||
                         status["connections"]["totalCreated"] != 0;
    client.close();
    if (is_used) continue;
    static const std::regex own_files(
        R"(SHEAF|SYNCED|RESERVE|CURRENT|IDENTITY|LOCK|(MANIFEST|OPTIONS)-\d+|\d+\.(log|sst))");
    for (const fs::directory_entry& file : fs::directory_iterator(path)) {
      if (std::regex_match(file.path().filename().native(), own_files)) fs::remove(file);
    }
    for (fs::path each = path; !first_made.empty() && each != first_made.parent_path(); each = each.parent_path())
      fs::remove(each);
    report(fmt::format("Removed the new store in {} again, since nothing was stored.", path.native()));
  }
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the store stays, and the command's own error matters
                                   // more.
}

void keep_created_stores() noexcept { created_stores().clear(); }

std::string default_database(std::string_view target) {
  if (!is_uri(target)) return "test";
  const std::string_view address = target.substr(0, target.find('?')).substr(target.find("//") + 2);
  const std::size_t slash = address.find('/');
  return slash == npos || slash + 1 == address.size() ? "test" : std::string(address.substr(slash + 1));
}

Collection CollectionPath::open(Target::Use use) const {
  const Client client = target.open(use);
  if (!database.empty()) return client[database][name];
  const std::size_t dot = name.find('.');
  return dot == npos ? client[default_database(target.location)][name]
                     : client[name.substr(0, dot)][name.substr(dot + 1)];
}

std::string full_name(const Collection& collection) { return collection.database().name() + '.' + collection.name(); }

}  // namespace sheaf::shell
