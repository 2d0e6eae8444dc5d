#include "server/daemon/holder.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <csignal>
#include <filesystem>
#include <thread>

#include "engine/base/fail.h"
#include "engine/base/main_thread.h"
#include "engine/base/random.h"
#include "engine/base/thread.h"
#include "engine/storage/directory.h"
#include "server/daemon/process.h"
#include "server/daemon/serve.h"
#include "sheaf/server.h"

namespace sheaf::server {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view lease_name = ".sheaf.holders";
constexpr std::string_view set_name = "sheaf";
constexpr int stop_signals[] = {SIGHUP, SIGINT, SIGTERM};

// A descriptor for flock(), whose lock ends with the process at the latest.
class LockFile {
 public:
  LockFile(const fs::path& path, int flags) : descriptor_(::open(path.c_str(), flags | O_CLOEXEC, S_IRUSR | S_IWUSR)) {
    if (descriptor_ < 0)
      fail(ErrorCode::FileStreamFailed, "cannot open {}: {}", path.native(), std::generic_category().message(errno));
  }
  LockFile(const LockFile&) = delete;
  LockFile& operator=(const LockFile&) = delete;
  ~LockFile() { ::close(descriptor_); }

  bool lock(int how) const { return TEMP_FAILURE_RETRY(::flock(descriptor_, how)) == 0; }
  void unlock() const { lock(LOCK_UN); }

 private:
  int descriptor_;
};

// A private folder for the socket that the URI names. Drivers want its path short, and some in lower case, whatever the
// store's path is like. So for a directory it is a link to the socket there.
class SocketFolder {
 public:
  SocketFolder() {
    constexpr std::size_t longest_parent = 60;
    const char* given = std::getenv("TMPDIR");  // NOLINT(concurrency-mt-unsafe): no thread has started.
    const std::string_view wanted = given != nullptr ? given : "";
    const bool is_plain =
        wanted.starts_with('/') && wanted.size() <= longest_parent &&
        wanted.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789/._-") == std::string_view::npos;
    path_ = fs::path(is_plain ? wanted : "/tmp") / fmt::format("sheaf-{:016x}", random_bits());
    if (::mkdir(path_.c_str(), S_IRWXU) != 0)
      fail(ErrorCode::FileStreamFailed, "cannot make {}: {}", path_.native(), std::generic_category().message(errno));
  }
  SocketFolder(const SocketFolder&) = delete;
  SocketFolder& operator=(const SocketFolder&) = delete;
  ~SocketFolder() {
    ::unlink(socket().c_str());
    ::rmdir(path_.c_str());
  }

  fs::path socket() const { return path_ / "sheaf.sock"; }

  // A driver that connects directly stays with the address that it was given.
  void print_uri(std::uint16_t port, std::string_view replica_set) const {
    std::string address = port != 0 ? fmt::format("127.0.0.1:{}", port) : "";
    for (const char c : port != 0 ? std::string() : socket().native())
      address += c == '/' ? std::string("%2F") : std::string(1, c);
    ::dprintf(STDOUT_FILENO, "%s\n",
              fmt::format("mongodb://{}/?directConnection=true{}{}", address,
                          replica_set.empty() ? "" : "&replicaSet=", replica_set)
                  .c_str());
  }

 private:
  fs::path path_;
};

void wait_for_parent() {
  char byte = 0;
  std::ignore = TEMP_FAILURE_RETRY(::read(STDIN_FILENO, &byte, 1));
}

bool parent_leaves_within(int milliseconds) {
  pollfd input{.fd = STDIN_FILENO, .events = POLLIN};
  return ::poll(&input, 1, milliseconds) > 0;
}

// The thread is never joined: a signal may stop the server first, and the process then ends.
void stop_server_after(std::function<void()> wait) {
  std::ignore = std::make_unique<Thread>("sheaf holder", [wait = std::move(wait)] {
                  wait();
                  ::kill(::getpid(), SIGTERM);
                }).release();
}

int hold_in_memory(Flags& flags) {
  const SocketFolder folder;
  const bool has_port = !flags.server.listen.hosts.empty();
  flags.server.listen.hosts.push_back(folder.socket());
  return run_as_main_thread(main_thread_name, [&] {
    serve(flags, [&](const Server& server) {
      folder.print_uri(has_port ? server.port() : 0, flags.server.replica_set);
      stop_server_after(wait_for_parent);
    });
    return 0;
  });
}

// In the child of the first holder, who has the turn until it has its lease.
[[noreturn]] void serve_for_holders(Flags flags, Background& background) {
  flags.server.is_held = true;
  for (const int signal : stop_signals) std::signal(signal, SIG_DFL);
  const auto wait_for_last_holder = [path = fs::path(flags.path)] {
    try {
      LockFile(path, O_RDONLY).lock(LOCK_SH);
      static const LockFile* const leases = new LockFile(path / lease_name, O_RDWR | O_CREAT);  // Open until the exit.
      leases->lock(LOCK_EX);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the directory is gone, and so nobody can join.
    }
  };
  try {
    ::_exit(run_as_main_thread(main_thread_name, [&] {
      serve(flags, [&](const Server& /*server*/) {
        fs::current_path("/");
        stop_server_after(wait_for_last_holder);
        background.announce_ready();
      });
      return 0;
    }));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "sheafd: %s\n", error.what());
    ::_exit(1);
  }
}

std::optional<Client> try_attach(const fs::path& directory) try {
  return attach(directory);
} catch (const Error& error) {
  if (error.code() != ErrorCode::HostUnreachable) throw;
  return std::nullopt;
}

// Another owner, such as the shell, holds the directory for a moment without listening as it starts and stops.
std::optional<Client> find_owner(const fs::path& directory) {
  constexpr int attempts = 200;
  const fs::path marker = directory / storage::Directory::marker_name;
  for (int attempt = 0; attempt < attempts && fs::exists(marker); ++attempt) {
    if (std::optional<Client> owner = try_attach(directory)) return owner;
    if (LockFile(marker, O_RDONLY).lock(LOCK_EX | LOCK_NB)) break;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return std::nullopt;
}

// One holder's share in a directory's server. Holders join and leave in turn, which is a lock on the directory itself.
class Holder {
 public:
  explicit Holder(const Flags& flags)
      : flags_(flags), directory_(flags.path), turn_(std::in_place, directory_, O_RDONLY) {}

  // Finds the directory's owner, or starts one. If that fails, it has said why, and this returns its status.
  std::optional<int> join() {
    turn_->lock(LOCK_EX);
    if (fs::exists(directory_ / lease_name)) take_lease();
    owner_ = find_owner(directory_);
    if (!owner_) {
      Background background;
      const std::optional<int> status = background.fork();
      if (!status) {
        turn_.reset();  // Closing these copies leaves the locks with the holder.
        lease_.reset();
        serve_for_holders(flags_, background);
      }
      if (*status != 0) return status;
      owner_ = attach(directory_);
    }
    take_lease();
    turn_->unlock();
    return std::nullopt;
  }

  Document greet() const { return (*owner_)["admin"].run_command({{"hello", 1}}); }

  // Returns when the parent leaves. Meanwhile it replaces an owner that hands over.
  std::optional<int> stay(Document greeting) {
    constexpr int interval_ms = 50;
    while (greeting["sheafHandsOver"] == true && !parent_leaves_within(interval_ms)) {
      try {
        greeting = greet();
      } catch (const Error&) {
        if (const std::optional<int> failure = join()) return failure;
      }
    }
    wait_for_parent();
    return std::nullopt;
  }

  // The last holder returns only once the server has exited, so that the directory is then free.
  void leave() {
    turn_->lock(LOCK_EX);
    lease_->unlock();
    try {
      while (greet()["sheafHeld"] == true && lease_->lock(LOCK_EX | LOCK_NB)) {
        lease_->unlock();
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
      }
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the server is stopping.
    }
    lease_->lock(LOCK_SH);
    lease_->unlock();
  }

 private:
  void take_lease() {
    if (!lease_) lease_.emplace(directory_ / lease_name, O_RDWR | O_CREAT).lock(LOCK_SH);
  }

  const Flags& flags_;
  const fs::path directory_;
  std::optional<LockFile> turn_;
  std::optional<LockFile> lease_;
  std::optional<Client> owner_;
};

int hold_directory(Flags& flags) {
  const fs::path directory = fs::absolute(flags.path);
  flags.path = directory;
  if (std::error_code failure; !fs::is_directory(directory) && !fs::create_directories(directory, failure) && failure)
    fail(ErrorCode::InvalidPath, "cannot make the directory {}: {}", flags.path, failure.message());
  Holder holder(flags);
  if (const std::optional<int> failure = holder.join()) return *failure;

  const Document server = holder.greet();
  const auto port = static_cast<std::uint16_t>(flags.server.listen.hosts.empty() ? 0 : server["sheafPort"].as_int64());
  if (!flags.server.listen.hosts.empty() &&
      (port == 0 || (flags.server.listen.port != 0 && port != flags.server.listen.port))) {
    fail(ErrorCode::SocketException,
         "{} is being served already, and not on that port: whoever opens it first must ask for the port", flags.path);
  }
  const SocketFolder folder;
  fs::create_symlink(directory / storage::Directory::socket_name, folder.socket());
  folder.print_uri(port, server.contains("setName") ? std::string(server["setName"].as_string()) : "");

  // It ends with its parent. A signal to the whole group of processes must not take the store from that before its
  // time.
  for (const int signal : stop_signals) std::signal(signal, SIG_IGN);
  if (const std::optional<int> failure = holder.stay(server)) return *failure;
  holder.leave();
  return 0;
}

}  // namespace

int hold(Flags flags) {
  std::signal(SIGPIPE, SIG_IGN);
  flags.is_quiet = !flags.server.logs_connections;
  if (flags.server.replica_set.empty())
    flags.server.replica_set = set_name;  // Some programs turn transactions off without one.
  return flags.engine.medium == storage::Medium::Memory ? hold_in_memory(flags) : hold_directory(flags);
}

}  // namespace sheaf::server
