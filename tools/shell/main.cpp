#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <filesystem>
#include <span>

#include "engine/base/main_thread.h"
#include "tools/shell/check.h"
#include "tools/shell/export.h"
#include "tools/shell/import.h"
#include "tools/shell/login.h"
#include "tools/shell/progress.h"
#include "tools/shell/shell.h"
#include "tools/shell/text.h"
#include "tools/shell/top.h"

// The command line. It is all in this file because CLI11 is slow to compile.
namespace sheaf::shell {
namespace {

// Each function below declares a command's flags, parses them, and returns the command's exit status.
using Words = std::vector<std::string>;

void parse(CLI::App& app, const Words& words) { app.parse(Words(words.rbegin(), words.rend())); }

void declare_target(CLI::App& app, std::string& target) {
  app.add_option("TARGET", target, "A data directory, :memory:, or a mongodb:// URI")->required()->type_name("");
  const auto login = std::make_shared<LoginOptions>();
  const auto add = [&app](const std::string& flag, std::string& value, const char* kind, const char* meaning) {
    return app.add_option(flag, value, meaning)->type_name(kind)->group("For a server");
  };
  CLI::Option* user = add("-u,--username", login->user, "NAME", "Logs in, and asks for the password");
  add("-p,--password", login->password, "TEXT", "Unless it is given here")->expected(0, 1)->needs(user);
  add("--authenticationDatabase", login->database, "NAME", "The user's database. By default the URI's, or admin");
  app.add_flag("--tls", login->uses_tls, "Encrypts the connection")->group("For a server");
  add("--tlsCAFile", login->authority_file, "PATH", "Trusts this authority, instead of the system's");
  add("--tlsCertificateKeyFile", login->certificate_key_file, "PATH", "The client's own certificate and key");
  app.final_callback([login, &target] { target = login->applied_to(target); });
}

void declare_collection(CLI::App& app, CollectionPath& path) {
  declare_target(app, path.target);
  app.add_option("COLLECTION,-c,--collection", path.name, "DATABASE.COLLECTION, or one in the default database")
      ->required()
      ->type_name("NAME");
  app.add_option("-d,--db", path.database, "The database. COLLECTION may then have dots")->type_name("NAME");
}

int import_command(CLI::App& app, const Words& words) {
  ImportOptions options;
  declare_collection(app, options.collection);
  app.add_option("FILE,--file", options.file, "By default standard input")->type_name("PATH");
  app.add_flag("--drop", options.drop, "Drop the collection first, with its indexes");
  app.add_flag("--upsert", options.upsert, "Replace a document that has the same _id");
  app.add_flag("--skip-bad", options.skip_bad, "Report a bad record and go on, instead of stopping");
  app.add_flag("--jsonArray")->description("Not needed: an array is recognised");
  parse(app, words);
  return run_import(options);
}

int export_command(CLI::App& app, const Words& words) {
  ExportOptions options;
  declare_collection(app, options.collection);
  app.add_option("FILE,-o,--out", options.file, "By default standard output")->type_name("PATH");
  app.add_option("-q,--query", options.filter, "Only the documents that match")->type_name("JSON");
  app.add_option("--projection", options.projection, "Only these fields")->type_name("JSON");
  app.add_option("--sort", options.sort, "In this order")->type_name("JSON");
  app.add_option("--limit", options.limit, "At most this many")->type_name("N");
  app.add_flag("--array,--jsonArray", options.array, "One JSON array, instead of a document on each line");
  app.add_flag("--relaxed", options.relaxed, "Plain numbers and dates. A small int64 then imports as an int32");
  parse(app, words);
  return run_export(options);
}

int backup_command(CLI::App& app, const Words& words) {
  std::string target;
  std::string directory;
  declare_target(app, target);
  app.add_option("DIRECTORY", directory, "Missing or empty. With a URI, the server writes it")
      ->required()
      ->type_name("");
  parse(app, words);
  open_target(target, IfMissing::Refuse).backup(directory);
  report("Backed up to " + directory + ", which opens as it is.");
  return 0;
}

int compact_command(CLI::App& app, const Words& words) {
  std::string target;
  declare_target(app, target);
  parse(app, words);
  report("Freed " + counted(open_target(target, IfMissing::Refuse).compact(), "byte") + ".");
  return 0;
}

int check_command(CLI::App& app, const Words& words) {
  std::string target;
  declare_target(app, target);
  parse(app, words);
  return run_check(target);
}

int salvage_command(CLI::App& app, const Words& words) {
  std::string damaged;
  std::string copy;
  app.add_option("DAMAGED", damaged, "A data directory that is not in use. It is left as it is")
      ->required()
      ->type_name("");
  app.add_option("NEW_DIRECTORY", copy, "Missing or empty, with room for twice the other")->required()->type_name("");
  parse(app, words);
  return run_salvage(damaged, copy);
}

int top_command(CLI::App& app, const Words& words) {
  TopOptions options;
  declare_target(app, options.target);
  app.add_option("--interval", options.interval_seconds, "Between two reports")
      ->check(CLI::Range(0.05, 86'400.0).description(""))
      ->capture_default_str()
      ->type_name("SECONDS");
  app.add_option("-n,--count", options.count, "Stops after this many")->type_name("N");
  app.add_option("--rows", options.rows, "Hot documents to list")->capture_default_str()->type_name("N");
  parse(app, words);
  return run_top(options);
}

struct Subcommand {
  std::string name;
  std::string summary;
  int (*run)(CLI::App&, const Words&);
};

const std::vector<Subcommand>& subcommands() {
  static const std::vector<Subcommand> rows{
      {"import", "Stores the documents of a JSON array or of JSON Lines, in Extended JSON.", import_command},
      {"export", "Writes a collection as Extended JSON that keeps every type.", export_command},
      {"backup", "Copies a store as it is at one moment, while it goes on serving.", backup_command},
      {"compact", "Gives back the disk space of what was deleted or overwritten.", compact_command},
      {"check", "Verifies checksums, documents and indexes.", check_command},
      {"salvage", "Copies what can be read of a damaged store, and says what was lost.", salvage_command},
      {"top", "Shows a server's load and the documents that writers compete for, live.", top_command},
  };
  return rows;
}

int shell_command(CLI::App& app, const Words& words) {
  ShellOptions options{.command_line = without_passwords(words)};
  declare_target(app, options.target);
  app.add_option("FILE,-f,--file", options.files, "Scripts to run, in order")->type_name("PATH");
  app.add_option("-e,--eval", options.evaluations, "Code to run before the files. The last one's value is printed")
      ->allow_extra_args(false)
      ->type_name("CODE");
  app.add_option("-d,--db", options.database, "The first database. By default the URI's, or test")->type_name("NAME");
  app.add_flag("--json{canonical}", options.json, "Print values as Extended JSON: --json or --json=relaxed")
      ->check(CLI::IsMember({"canonical", "relaxed"}).description(""));
  app.add_flag("--shell", options.stay, "Go on to the prompt after --eval and the files");
  app.add_flag("--quiet", options.quiet, "No greeting at the prompt");
  app.add_flag("--norc")->description("Not needed: no start-up file is read");
  app.set_version_flag("--version", "sheaf " SHEAF_VERSION);
  std::string footer = "Subcommands, each with its own --help:";
  for (const Subcommand& row : subcommands()) footer += fmt::format("\n  sheaf {:7}  {}", row.name, row.summary);
  app.footer(footer);
  parse(app, words);
  return run_shell(options);
}

int run(const Subcommand& command, const Words& words) {
  CLI::App app(command.summary, command.name.empty() ? "sheaf" : "sheaf " + command.name);
  try {
    return command.run(app, words);
  } catch (const CLI::ParseError& error) {
    if (!words.empty()) return app.exit(error) == 0 ? 0 : 2;
    std::fputs(app.help().c_str(), stderr);
    return 2;
  }
}

int dispatch(const Words& words) {
  // The first release had no such subcommand, so a script may have a store of that name.
  const bool names_store = !words.empty() && words.front() == "compact" && std::filesystem::exists("compact/SHEAF");
  for (const Subcommand& row : subcommands()) {
    if (!words.empty() && !names_store && words.front() == row.name) {
      return run(row, Words(words.begin() + 1, words.end()));
    }
  }
  return run({"", "A JavaScript shell for Sheaf and MongoDB, which runs mongosh's scripts.", shell_command}, words);
}

// Takes the words of the command line, and leaves no password there for `ps` to show.
Words take_words(std::span<char*> arguments) {
  Words words(arguments.begin(), arguments.end());
  auto argument = arguments.begin();
  for (const std::string& hidden : without_passwords(words)) std::ranges::copy(hidden, *argument++);
  return words;
}

}  // namespace
}  // namespace sheaf::shell

int main(int argument_count, char** arguments) try {
  const sheaf::shell::Words words = sheaf::shell::take_words(std::span(arguments, argument_count).subspan(1));
  return sheaf::run_as_main_thread("sheaf", [&] { return sheaf::shell::dispatch(words); });
} catch (const std::exception& error) {
  sheaf::shell::report(error.what());
  return 1;
}
