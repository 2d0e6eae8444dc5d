#include "server/daemon/flags.h"

#include <absl/strings/ascii.h>

#include <CLI/CLI.hpp>

#include "engine/base/fail.h"
#include "engine/bson/json.h"
#include "query/service/replies.h"
#include "server/daemon/config_file.h"

namespace sheaf::server {
namespace {

void declare_store(Flags& flags, CLI::App& app) {
  app.add_option("--dbpath", flags.path, "The data directory, which is created if it is missing")->type_name("DIR");
  const auto keep_in_memory = [&flags] { flags.engine.medium = storage::Medium::Memory; };
  app.add_flag_callback("--inMemory", keep_in_memory, "Keeps the data in memory only, and needs no directory");
  const auto set_engine = [keep_in_memory](const std::string& name) {
    if (name != "wiredTiger") keep_in_memory();
  };
  app.add_option_function<std::string>("--storageEngine", set_engine,
                                       "The first means files, and the others --inMemory")
      ->check(CLI::IsMember({"wiredTiger", "inMemory", "ephemeralForTest"}))
      ->type_name("");
  app.add_flag_callback(
         "--readOnly", [&flags] { flags.engine.medium = storage::Medium::ReadOnlyDisk; },
         "Changes no byte of the directory, and refuses writes")
      ->excludes("--inMemory");
  app.add_option("--timeZoneInfo", flags.zone_folder, "The folder of the time zones' rules")->type_name("DIR");
  const auto set_cache = [&flags](double gigabytes) {
    const storage::Medium medium = flags.engine.medium;
    flags.engine = txn::EngineOptions::with_cache(static_cast<std::size_t>(gigabytes * (1 << 30)));
    flags.engine.medium = medium;
  };
  app.add_option_function<double>("--cacheSizeGB,--wiredTigerCacheSizeGB", set_cache,
                                  "The memory of the caches. By default 0.25")
      ->check(CLI::Range(0.001, 10'000.0).description(""))
      ->type_name("N");
  app.add_flag("--changeLog", flags.logs_changes,
               "Keeps the log for change streams now, and not from the first stream");
  const auto set_log_size = [&flags](std::uint32_t megabytes) {
    flags.parameters.push_back(fmt::format("changeLogMaxBytes={}", std::int64_t{megabytes} << 20));
  };
  app.add_option_function<std::uint32_t>("--oplogSize", set_log_size, "The size of that log. By default 1024")
      ->type_name("MB");
}

void declare_process(Flags& flags, CLI::App& app) {
  app.set_config("-f,--config", "", "Reads further flags from a file in mongod's YAML")->type_name("FILE");
  app.config_formatter(std::make_shared<ConfigFile>(app, flags.parameters));
  app.add_flag("--fork", flags.forks, "Returns once the server is ready, and leaves it running. It needs --logpath");
  app.add_flag("--hold", flags.holds,
               "Prints a URI for the store, and keeps it served until standard input ends. All who hold one directory "
               "share a server, which has a port only if --port is given")
      ->excludes("--fork");
  app.add_option("--pidfilepath", flags.pid_path, "Writes the server's process id there")->type_name("FILE");
  app.add_flag("--shutdown", flags.stops_another, "Stops the sheafd that serves --dbpath, and waits for that");
}

// These tune MongoDB's internals, and cannot change a result.
void declare_ineffective(CLI::App& app) {
  for (const char* name : {"--directoryperdb", "--journal", "--nojournal", "--noprealloc", "--noscripting",
                           "--smallfiles", "--wiredTigerDirectoryForIndexes"})
    app.add_flag(name)->group("");
  for (const char* name :
       {"--enableMajorityReadConcern", "--journalCommitInterval", "--listenBacklog", "--networkMessageCompressors",
        "--syncdelay", "--timeStampFormat", "--wiredTigerCollectionBlockCompressor", "--wiredTigerEngineConfigString",
        "--wiredTigerIndexPrefixCompression", "--wiredTigerJournalCompressor", "--zstdDefaultCompressionLevel"}) {
    app.add_option(name)->group("");
  }
}

void check_combination(const Flags& flags) {
  if (flags.path.empty() && (flags.stops_another || flags.engine.medium != storage::Medium::Memory))
    throw CLI::RequiredError("--dbpath");
  if (flags.forks && flags.log_path.empty() && !flags.stops_another) throw CLI::RequiresError("--fork", "--logpath");
}

void declare_parameters(Flags& flags, CLI::App& app) {
  const auto shorthand_for = [&flags](const char* assignment) {
    return [&flags, assignment] { flags.parameters.emplace_back(assignment); };
  };
  app.add_flag_callback("--serializable", shorthand_for("serializableByDefault=true"),
                        "Makes transactions serializable unless they ask for the level snapshot");
  app.add_flag_callback("--contentionLog", shorthand_for("contentionLog=true"), "Logs conflicts and slow operations");
  const auto log_slow = [&flags](std::uint32_t milliseconds) {
    flags.parameters.emplace_back("contentionLog=true");
    flags.parameters.push_back(fmt::format("slowOpThresholdMs={}", milliseconds));
  };
  app.add_option_function<std::uint32_t>("--slowms", log_slow, "The same, with operations slow from N ms and not 100")
      ->type_name("N");
  std::string names;
  for (const query::Parameters::Spec& row : query::Parameters::rows()) {
    if (row.setting != nullptr) names.append("\n  ").append(row.name);
  }
  const auto set_all = [&flags](const std::vector<std::string>& assignments) {
    flags.parameters.insert(flags.parameters.end(), assignments.begin(), assignments.end());
  };
  app.add_option_function<std::vector<std::string>>("--setParameter", set_all, "Sets one of:" + names)
      ->type_name("NAME=VALUE");
}

void declare_network(Settings& server, CLI::App& app) {
  ListenSettings& listen = server.listen;
  app.add_option("--port", listen.port, "The port, or 0 for any free one")->capture_default_str()->type_name("N");
  CLI::Option* hosts =
      app.add_option("--bind_ip", listen.hosts, "Addresses, names and socket paths. By default 127.0.0.1")
          ->delimiter(',')
          ->transform([](const std::string& host) { return CLI::detail::trim_copy(host); })
          ->type_name("A,B");
  app.add_flag("--ipv6", listen.uses_ipv6, "Also takes the IPv6 addresses of names, and of --bind_ip_all");
  const auto bind_all = [&listen] {
    listen.hosts = {"0.0.0.0"};
    if (listen.uses_ipv6) listen.hosts.emplace_back("::");
  };
  app.add_flag_callback("--bind_ip_all", bind_all, "Listens on every address")->excludes(hosts);
  CLI::Option* folder =
      app.add_option("--unixSocketPrefix", listen.socket_folder, "Also listens on DIR/mongodb-PORT.sock")
          ->type_name("DIR");
  app.add_flag("--nounixsocket")->description("Not needed: there is no socket unless one is named")->excludes(folder);
  const auto set_permissions = [&listen](const std::string& octal) {
    if (octal.empty() || octal.size() > 4 || octal.find_first_not_of("01234567") != std::string::npos) {
      throw CLI::ValidationError("--filePermissions", "takes an octal number, such as 0770");
    }
    listen.socket_permissions = std::stoul(octal, nullptr, 8);
  };
  app.add_option_function<std::string>("--filePermissions", set_permissions, "Those of a socket. By default 0700")
      ->type_name("OCTAL");
  const auto set_replica_set = [&server](const std::string& given) {
    const std::size_t slash = given.find('/');
    server.replica_set = given.substr(0, slash);
    if (slash != std::string::npos) server.public_address = given.substr(slash + 1);
  };
  app.add_option_function<std::string>("--replSet", set_replica_set, "Presents a replica set of one, at that address")
      ->type_name("NAME[/HOST:PORT]");
  app.add_option("--maxConns", server.max_connections, "Connections beyond these are closed at once")
      ->check(CLI::Range(1, 1'000'000).description(""))
      ->capture_default_str()
      ->type_name("N");
}

void declare_security(Settings& server, CLI::App& app) {
  const auto require_login = [&server] { server.requires_login = server.listen.may_leave_loopback = true; };
  CLI::Option* auth = app.add_flag_callback("--auth", require_login, "Requires a login");
  // It is what the members of a set know each other by. With one member, all that remains is that it implies --auth.
  CLI::Option* key_file = app.add_option_function<std::string>(
                                 "--keyFile", [require_login](const std::string& /*path*/) { require_login(); },
                                 "The same. The file is not read")
                              ->type_name("FILE");
  app.add_flag("--noauth", server.listen.may_leave_loopback, "Allows listening beyond loopback without one")
      ->excludes(auth)
      ->excludes(key_file);

  TlsSettings& tls = server.tls;
  const auto set_mode = [&app, &tls](const std::string& name) {
    using enum TlsSettings::Mode;
    tls.mode = name == "disabled" ? Disabled : name == "requireTLS" ? Required : Optional;
    if (tls.mode != Disabled && app.count("--tlsCertificateKeyFile") == 0)
      throw CLI::RequiresError("--tlsMode", "--tlsCertificateKeyFile");
  };
  CLI::Option* mode = app.add_option_function<std::string>("--tlsMode", set_mode, "Whether clients may or must use TLS")
                          ->check(CLI::IsMember({"disabled", "allowTLS", "preferTLS", "requireTLS"}))
                          ->type_name("");
  app.add_option("--tlsCertificateKeyFile", tls.certificate_key_file, "The certificate with its chain and key, in PEM")
      ->needs(mode)
      ->type_name("FILE");
  CLI::Option* authority =
      app.add_option("--tlsCAFile", tls.authority_file, "Clients need a certificate that one of these has signed")
          ->needs(mode)
          ->type_name("FILE");
  app.add_flag("--tlsAllowConnectionsWithoutCertificates", tls.allows_missing_certificate, "Unless they show none")
      ->needs(authority);
}

void declare_log(Flags& flags, CLI::App& app) {
  app.add_option("--logpath", flags.log_path, "Appends the log to a file, which SIGUSR1 opens again")
      ->type_name("FILE");
  app.add_flag("--logappend")->description("Not needed: the log is always appended to");
  app.add_option_function<std::string>(
         "--logRotate", [&flags](const std::string& how) { flags.renames_log = how == "rename"; },
         "Whether the command logRotate moves the file away first, as it does by default")
      ->check(CLI::IsMember({"rename", "reopen"}))
      ->type_name("");
  app.add_option("--profile", flags.profile_level, "The profiler's level for every database, from 0 to 2")
      ->check(CLI::Range(0, 2).description(""))
      ->type_name("N");
  app.add_option("--slowOpSampleRate", flags.sample_rate, "The share of slow operations that the profiler keeps")
      ->check(CLI::Range(0.0, 1.0).description(""))
      ->type_name("N");
  CLI::Option* quiet = app.add_flag("--quiet", flags.is_quiet, "Logs only problems");
  app.add_flag("-v,--verbose", flags.server.logs_connections, "Also logs each connection and login")->excludes(quiet);
}

bson::Document describe(const Flags& flags, std::span<char*> arguments) {
  const Settings& server = flags.server;
  bson::Builder out;
  out.open_array("argv");
  for (const char* argument : arguments) out.push(argument);
  out.close().open_document("parsed").open_document("net");
  out.add("bindIp", CLI::detail::join(server.listen.hosts)).add("port", std::int32_t{server.listen.port}).close();
  if (!server.replica_set.empty()) out.open_document("replication").add("replSet", server.replica_set).close();
  out.open_document("security").add("authorization", server.requires_login ? "enabled" : "disabled").close();
  return out.open_document("storage").add("dbPath", flags.path).close().close().finish();
}

}  // namespace

std::optional<int> Flags::parse(int argument_count, char** arguments) {
  CLI::App app("Serves a Sheaf data directory to MongoDB drivers, until SIGINT or SIGTERM.", "sheafd");
  // Programs that start mongod look for the second line.
  app.set_version_flag("--version", fmt::format("sheafd " SHEAF_VERSION "\ndb version v{}", query::mongodb_version));
  declare_store(*this, app);
  declare_ineffective(app);
  app.option_defaults()->group("Process");
  declare_process(*this, app);
  app.option_defaults()->group("Network");
  declare_network(server, app);
  app.option_defaults()->group("Security");
  declare_security(server, app);
  app.option_defaults()->group("Log");
  declare_log(*this, app);
  app.option_defaults()->group("Parameters");
  declare_parameters(*this, app);
  try {
    app.parse(argument_count, arguments);
    check_combination(*this);
    if (holds && engine.medium == storage::Medium::ReadOnlyDisk)
      throw CLI::ValidationError("--readOnly", "a held store, as the Node and Python packages open it, is writable");
  } catch (const CLI::ParseError& error) {
    return app.exit(error);
  }
  if (holds && app.count("--port") == 0) server.listen.hosts.clear();
  server.command_line = describe(*this, std::span(arguments, argument_count));
  return std::nullopt;
}

void Flags::set_parameters(query::Parameters& target) const {
  for (const std::string_view assignment : parameters) {
    const std::size_t equals = assignment.find('=');
    if (equals == std::string_view::npos) fail(ErrorCode::BadValue, "--setParameter takes NAME=VALUE");
    const query::Parameters::Spec& row = query::Parameters::row(assignment.substr(0, equals));
    const std::string_view text = assignment.substr(equals + 1);
    const bool is_word = row.setting == nullptr && !row.is_flag && (text.empty() || absl::ascii_isalpha(text[0]));
    target.set(row, is_word ? bson::Value(text)
                            : bson::Value::copy_of(bson::from_json(fmt::format(R"({{"value": {}}})", text))["value"]));
  }
}

}  // namespace sheaf::server
