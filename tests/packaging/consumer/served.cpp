// Reads the store that embedded.cpp has left, through a server.
#include <sheaf/remote.h>
#include <sheaf/server.h>

#include <cstdio>

int main() {
  const sheaf::Server server = sheaf::serve(sheaf::open("data"), {.port = 0});
  std::puts(sheaf::connect(server.uri())["shop"]["coupons"].find_one().value_or(sheaf::Document()).to_json().c_str());
}
