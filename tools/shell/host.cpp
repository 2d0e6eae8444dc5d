#include "tools/shell/host.h"

#include <unicode/uchar.h>
#include <unistd.h>

#include <sys/ioctl.h>
#include <array>
#include <filesystem>

#include "tools/shell/login.h"
#include "tools/shell/target.h"
#include "tools/shell/text.h"

namespace sheaf::shell {
namespace {

namespace fs = std::filesystem;

// Wraps a function that returns nothing as a host function.
template <class Action>
ScriptEngine::HostFunction procedure(Action action) {
  return [action](const HostArguments& given) {
    action(given);
    return Datum();
  };
}

template <class Plain>
Bytes bytes_of(const Plain& value) {
  return {{reinterpret_cast<const char*>(&value), sizeof value}};
}

void define_store(ScriptEngine& engine, Connections& connections) {
  engine.define("open", [&](const HostArguments& given) -> double { return connections.open({given.text(0)}); });
  engine.define("reopen", [&](const HostArguments& given) -> double {
    return connections.reopen(given.text(0),
                              {.user = given.text(1), .password = given.text(2), .database = given.text(3)});
  });
  engine.define("withLogin", [](const HostArguments& given) {
    if (!is_uri(given.text(0))) return given.text(0);
    return LoginOptions{.user = given.text(1), .password = given.text(2), .database = given.text(3)}.applied_to(
        given.text(0));
  });
  engine.define("withoutLogin", [](const HostArguments& given) { return without_login(given.text(0)); });
  engine.define("askForPassword", [](const HostArguments& /*none*/) { return ask_for_password(); });
  engine.define("defaultDatabase", [](const HostArguments& given) { return default_database(given.text(0)); });
  engine.define("withoutPasswords", [](const HostArguments& given) { return without_passwords(given.text(0)); });
  engine.define("startSession",
                [&](const HostArguments& given) -> double { return connections.start_session(given.integer(0)); });
  engine.define("endSession",
                procedure([&](const HostArguments& given) { connections.end_session(given.integer(0)); }));
  engine.define("run", [&](const HostArguments& given) {
    const Document reply = connections.run(given.integer(0), given.text(1), Document::from_bson(given.bytes(2)));
    return Bytes{std::string(reply.bson())};
  });
  engine.define("begin", procedure([&](const HostArguments& given) {
                  const std::string& level = given.text(1);
                  const Isolation isolation = level == "serializable" ? Isolation::Serializable
                                              : level == "snapshot"   ? Isolation::Snapshot
                                                                      : Isolation::Default;
                  connections.begin(given.integer(0), {.isolation = isolation});
                }));
  engine.define("commit", procedure([&](const HostArguments& given) { connections.commit(given.integer(0)); }));
  engine.define("abort", procedure([&](const HostArguments& given) { connections.abort(given.integer(0)); }));
}

void define_values(ScriptEngine& engine) {
  engine.define("newObjectId", [](const HostArguments& /*none*/) { return ObjectId::generate().to_string(); });
  engine.define("parseDecimal", [](const HostArguments& given) { return bytes_of(Decimal::parse(given.text(0))); });
  engine.define("formatDecimal", [](const HostArguments& given) {
    Decimal number;
    given.bytes(0).copy(reinterpret_cast<char*>(&number), sizeof number);
    return number.to_string();
  });
  engine.define("randomBytes16", [](const HostArguments& /*none*/) {
    std::array<char, 16> random{};
    if (getentropy(random.data(), random.size()) != 0) fail_to("get", "random bytes");
    return bytes_of(random);
  });
  engine.define("encodeUtf8", [](const HostArguments& given) { return Bytes{given.text(0)}; });
  engine.define("decodeUtf8", [](const HostArguments& given) { return given.bytes(0); });
  engine.define("isWide", [](const HostArguments& given) {
    const int width = u_getIntPropertyValue(given.integer(0), UCHAR_EAST_ASIAN_WIDTH);
    return width == U_EA_WIDE || width == U_EA_FULLWIDTH;
  });
}

void define_files(ScriptEngine& engine) {
  engine.define("readScript", [](const HostArguments& given) { return read_script(given.text(0)); });
  engine.define("readFile", [](const HostArguments& given) { return Bytes{read_file(given.text(0))}; });
  engine.define("writeFile", procedure([](const HostArguments& given) {
                  const FilePtr file = open_file(given.text(0), given.flag(2) ? "a" : "w", stdout);
                  write_all(file.get(), given.bytes(1), given.text(0));
                }));
  engine.define("exists", [](const HostArguments& given) { return fs::exists(given.text(0)); });
  engine.define("makeDirectory", [](const HostArguments& given) { return fs::create_directories(given.text(0)); });
  engine.define("removeFile", procedure([](const HostArguments& given) {
                  if (unlink(given.text(0).c_str()) != 0) fail_to("remove", given.text(0));
                }));
  engine.define("listDirectory", [](const HostArguments& given) {
    std::vector<std::string> names;
    for (const auto& entry : fs::directory_iterator(given.text(0))) names.push_back(entry.path().filename());
    return names;
  });
  engine.define("workingDirectory", [](const HostArguments& /*none*/) { return fs::current_path().string(); });
}

void define_process(ScriptEngine& engine, Connections& connections, const InterruptSignal& interrupt) {
  engine.define("write", procedure([&](const HostArguments& given) {
                  interrupt.throw_if_raised();
                  const bool is_error = given.integer(0) == STDERR_FILENO;
                  write_all(is_error ? stderr : stdout, given.text(1), is_error ? "standard error" : "standard output");
                }));
  engine.define("isTerminal", [](const HostArguments& given) { return isatty(given.integer(0)) == 1; });
  engine.define("terminalColumns", [](const HostArguments& /*none*/) -> double {
    winsize size{};
    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
  });
  engine.define("sleep", procedure([&](const HostArguments& given) {
                  interrupt.wait(-1, given.integer(0));
                  interrupt.throw_if_raised();
                }));
  engine.define("isInterrupted", [&](const HostArguments& /*none*/) { return interrupt.raised(); });
  engine.define("environment", [](const HostArguments& /*none*/) {
    std::vector<std::string> assignments;
    for (char** assignment = environ; *assignment != nullptr; ++assignment) assignments.emplace_back(*assignment);
    return assignments;
  });
  engine.define("processId", [](const HostArguments& /*none*/) -> double { return getpid(); });
  engine.define("version", [](const HostArguments& /*none*/) { return std::string(SHEAF_VERSION); });
  // No exception could get past a script's catch blocks, so the process ends from here.
  engine.define("exit", [&](const HostArguments& given) -> Datum {
    connections.close_all();
    given.integer(0) == 0 ? keep_created_stores() : remove_unused_stores();
    std::quick_exit(given.integer(0));
  });
}

}  // namespace

void define_host(ScriptEngine& engine, Connections& connections, const InterruptSignal& interrupt) {
  define_store(engine, connections);
  define_values(engine);
  define_files(engine);
  define_process(engine, connections, interrupt);
}

}  // namespace sheaf::shell
