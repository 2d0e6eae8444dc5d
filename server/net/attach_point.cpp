#include "server/net/attach_point.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>
#include <system_error>

#include "engine/base/fail.h"
#include "engine/storage/directory.h"

namespace sheaf::server {

AttachPoint::AttachPoint(const std::string& directory)
    : directory_(directory), held_directory_(::open(directory.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC)) {
  if (held_directory_.descriptor() < 0)
    fail(ErrorCode::SocketException, "cannot use {}: {}", directory, std::generic_category().message(errno));
  const std::string path = fmt::format("{}/{}", directory, storage::Directory::socket_name);
  address_ = Address::of_path(
      path.size() < sizeof(sockaddr_un::sun_path)
          ? path
          : fmt::format("/proc/self/fd/{}/{}", held_directory_.descriptor(), storage::Directory::socket_name));
}

unsigned AttachPoint::permissions() const {
  struct stat marker{};
  ::fstatat(held_directory_.descriptor(), std::string(storage::Directory::marker_name).c_str(), &marker, 0);
  return marker.st_mode & ACCESSPERMS;
}

void AttachPoint::remove_stale_file() const { ::unlink(address_.host().c_str()); }

Socket AttachPoint::connect() const {
  Socket socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (TEMP_FAILURE_RETRY(::connect(socket.descriptor(), address_.data(), address_.size())) == 0) return socket;
  const bool is_absent = errno == ENOENT || errno == ECONNREFUSED;
  fail(ErrorCode::HostUnreachable, "cannot attach to {}: {}", directory_,
       is_absent ? "no process that allows attaching has it open" : std::generic_category().message(errno));
}

}  // namespace sheaf::server
