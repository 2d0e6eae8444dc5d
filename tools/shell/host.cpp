#include "tools/shell/host.h"

#include <unicode/uchar.h>
#include <unistd.h>

#include <array>
#include <filesystem>

#include "tools/shell/login.h"
#include "tools/shell/target.h"
#include "tools/shell/text.h"

namespace sheaf::shell {
namespace {

namespace fs = std::filesystem;

// For a function that returns nothing.
template <class Action>
Engine::HostFunction procedure(Action action) {
  return [action](const Arguments& given) {
    action(given);
    return Datum();
  };
}

template <class Plain>
Bytes bytes_of(const Plain& value) {
  return {{reinterpret_cast<const char*>(&value), sizeof value}};
}

void define_store(Engine& engine, Connections& connections) {
  engine.define("open", [&](const Arguments& given) -> double { return connections.open(given.text(0)); });
  engine.define("reopen", [&](const Arguments& given) -> double { return connections.reopen(given.text(0)); });
  engine.define("withLogin", [](const Arguments& given) {
    return Login{.user = given.text(1), .password = given.text(2), .database = given.text(3)}.applied_to(given.text(0));
  });
  engine.define("withoutLogin", [](const Arguments& given) { return without_login(given.text(0)); });
  engine.define("askForPassword", [](const Arguments& /*none*/) { return ask_for_password(); });
  engine.define("defaultDatabase", [](const Arguments& given) { return default_database(given.text(0)); });
  engine.define("withoutPasswords", [](const Arguments& given) { return without_passwords(given.text(0)); });
  engine.define("startSession",
                [&](const Arguments& given) -> double { return connections.start_session(given.integer(0)); });
  engine.define("endSession", procedure([&](const Arguments& given) { connections.end_session(given.integer(0)); }));
  engine.define("run", [&](const Arguments& given) {
    const Document reply = connections.run(given.integer(0), given.text(1), Document::from_bson(given.bytes(2)));
    return Bytes{std::string(reply.bson())};
  });
  engine.define("begin", procedure([&](const Arguments& given) {
                  const std::string& level = given.text(1);
                  const Isolation isolation = level == "serializable" ? Isolation::Serializable
                                              : level == "snapshot"   ? Isolation::Snapshot
                                                                      : Isolation::Default;
                  connections.begin(given.integer(0), {.isolation = isolation});
                }));
  engine.define("commit", procedure([&](const Arguments& given) { connections.commit(given.integer(0)); }));
  engine.define("abort", procedure([&](const Arguments& given) { connections.abort(given.integer(0)); }));
}

void define_values(Engine& engine) {
  engine.define("newObjectId", [](const Arguments& /*none*/) { return ObjectId::generate().to_string(); });
  engine.define("parseDecimal", [](const Arguments& given) { return bytes_of(Decimal::parse(given.text(0))); });
  engine.define("formatDecimal", [](const Arguments& given) {
    Decimal number;
    given.bytes(0).copy(reinterpret_cast<char*>(&number), sizeof number);
    return number.to_string();
  });
  engine.define("randomBytes16", [](const Arguments& /*none*/) {
    std::array<char, 16> random{};
    if (getentropy(random.data(), random.size()) != 0) fail_to("get", "random bytes");
    return bytes_of(random);
  });
  engine.define("encodeUtf8", [](const Arguments& given) { return Bytes{given.text(0)}; });
  engine.define("decodeUtf8", [](const Arguments& given) { return given.bytes(0); });
  engine.define("isWide", [](const Arguments& given) {
    const int width = u_getIntPropertyValue(given.integer(0), UCHAR_EAST_ASIAN_WIDTH);
    return width == U_EA_WIDE || width == U_EA_FULLWIDTH;
  });
}

void define_files(Engine& engine) {
  engine.define("readScript", [](const Arguments& given) { return read_script(given.text(0)); });
  engine.define("readFile", [](const Arguments& given) { return Bytes{read_file(given.text(0))}; });
  engine.define("writeFile", procedure([](const Arguments& given) {
                  const File file = open_file(given.text(0), given.flag(2) ? "a" : "w", stdout);
                  write_all(file.get(), given.bytes(1), given.text(0));
                }));
  engine.define("exists", [](const Arguments& given) { return fs::exists(given.text(0)); });
  engine.define("makeDirectory", [](const Arguments& given) { return fs::create_directories(given.text(0)); });
  engine.define("removeFile", procedure([](const Arguments& given) {
                  if (unlink(given.text(0).c_str()) != 0) fail_to("remove", given.text(0));
                }));
  engine.define("listDirectory", [](const Arguments& given) {
    std::vector<std::string> names;
    for (const auto& entry : fs::directory_iterator(given.text(0))) names.push_back(entry.path().filename());
    return names;
  });
  engine.define("workingDirectory", [](const Arguments& /*none*/) { return fs::current_path().string(); });
}

void define_process(Engine& engine, Connections& connections, const Interrupt& interrupt) {
  engine.define("write", procedure([&](const Arguments& given) {
                  interrupt.throw_if_raised();
                  const bool is_error = given.integer(0) == STDERR_FILENO;
                  write_all(is_error ? stderr : stdout, given.text(1), is_error ? "standard error" : "standard output");
                }));
  engine.define("isTerminal", [](const Arguments& given) { return isatty(given.integer(0)) == 1; });
  engine.define("sleep", procedure([&](const Arguments& given) {
                  interrupt.wait(-1, given.integer(0));
                  interrupt.throw_if_raised();
                }));
  engine.define("isInterrupted", [&](const Arguments& /*none*/) { return interrupt.raised(); });
  engine.define("environment", [](const Arguments& /*none*/) {
    std::vector<std::string> assignments;
    for (char** assignment = environ; *assignment != nullptr; ++assignment) assignments.emplace_back(*assignment);
    return assignments;
  });
  engine.define("processId", [](const Arguments& /*none*/) -> double { return getpid(); });
  engine.define("version", [](const Arguments& /*none*/) { return std::string(SHEAF_VERSION); });
  // No exception could get past a script's catch blocks, so the process ends from here.
  engine.define("exit", [&](const Arguments& given) -> Datum {
    connections.close_all();
    std::quick_exit(given.integer(0));
  });
}

}  // namespace

void define_host(Engine& engine, Connections& connections, const Interrupt& interrupt) {
  define_store(engine, connections);
  define_values(engine);
  define_files(engine);
  define_process(engine, connections, interrupt);
}

}  // namespace sheaf::shell
