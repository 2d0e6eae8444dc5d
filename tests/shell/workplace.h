#pragma once

#include <boost/test/unit_test.hpp>
#include <fstream>
#include <sstream>

#include "tests/shell/terminal.h"
#include "tests/support/temporary_directory.h"

namespace sheaf::test {

#define CHECK_HOLDS(text, part) BOOST_TEST(std::string(text).find(part) != std::string::npos)

struct Workplace {
  struct Outcome {
    int status;
    std::string output;
    std::string errors;
  };

  std::string in_folder(const std::string& command) const {
    return "cd " + folder.path() + "; export PATH=" SHEAF_FOLDER ":$PATH XDG_STATE_HOME=$PWD TERM=xterm NO_COLOR=1; " +
           command;
  }

  void write(const std::string& name, const std::string& bytes) const {
    std::ofstream(folder.path() + '/' + name) << bytes;
  }

  std::string read(const std::string& name) const {
    std::ostringstream bytes;
    bytes << std::ifstream(folder.path() + '/' + name).rdbuf();
    return bytes.str();
  }

  Outcome run(const std::string& command) const {
    const std::string line = in_folder("unset NO_COLOR; (" + command + ") </dev/null >output 2>errors");
    const int status = std::system(line.c_str());  // NOLINT(concurrency-mt-unsafe): there is one thread.
    return {WEXITSTATUS(status), read("output"), read("errors")};
  }

  Outcome import(const std::string& bytes, const std::string& flags = "") const {
    write("in.json", bytes);
    return run("sheaf import data c in.json --drop " + flags);
  }

  std::string stored() const { return run("sheaf export data c --relaxed").output; }

  TemporaryDirectory folder;
};

struct Served : Workplace {
  Served() {
    server.read_through(" at ");
    uri = server.read_through("\r");
    uri.pop_back();
  }

  Terminal server{in_folder("exec sheafd --dbpath served --port 0")};
  std::string uri;
};

struct AtThePrompt : Workplace {
  AtThePrompt() { terminal.read_through("test> "); }

  Terminal terminal{in_folder("exec sheaf data")};
};

}  // namespace sheaf::test
