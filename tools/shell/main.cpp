#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <filesystem>
#include <span>

#include "engine/base/main_thread.h"
#include "tools/shell/check.h"
#include "tools/shell/login.h"
#include "tools/shell/progress.h"
#include "tools/shell/shell.h"
#include "tools/shell/text.h"
#include "tools/shell/top.h"
#include "tools/shell/transfer/dump.h"
#include "tools/shell/transfer/dump_reader.h"
#include "tools/shell/transfer/export.h"
#include "tools/shell/transfer/import.h"
#include "tools/shell/transfer/restore.h"

// The command line. It is all in this file because CLI11 is slow to compile.
namespace sheaf::shell {
namespace {

// Each function below declares a command's flags, parses them, and returns the command's exit status.
using Words = std::vector<std::string>;

void parse(CLI::App& app, const Words& words) { app.parse(Words(words.rbegin(), words.rend())); }

void declare_target(CLI::App& app, Target& target) {
  app.add_option("TARGET", target.location, "A data directory, :memory:, or a mongodb:// URI")
      ->required()
      ->type_name("");
  LoginOptions* const login = &target.login;
  const auto add = [&app](const std::string& flag, std::string& value, const char* kind, const char* meaning) {
    return app.add_option(flag, value, meaning)->type_name(kind)->group("For a server, or a directory's owner");
  };
  CLI::Option* user = add("-u,--username", login->user, "NAME", "Logs in, and asks for the password");
  add("-p,--password", login->password, "TEXT", "Unless it is given here")->expected(0, 1)->needs(user);
  add("--authenticationDatabase", login->database, "NAME", "The user's database. By default the URI's, or admin");
  app.add_flag("--tls", login->uses_tls, "Encrypts the connection")->group("For a server, or a directory's owner");
  add("--tlsCAFile", login->authority_file, "PATH", "Trusts this authority, instead of the system's");
  add("--tlsCertificateKeyFile", login->certificate_key_file, "PATH", "The client's own certificate and key");
  app.final_callback([&target] { target.location = target.login.applied_to(target.location); });
}

void declare_type(CLI::App& app, std::optional<FileType>& type) {
  static const std::map<std::string, FileType> types{
      {"json", FileType::Json}, {"csv", FileType::Csv}, {"tsv", FileType::Tsv}, {"bson", FileType::Bson}};
  app.add_option_function<std::string>(
         "--type", [&type](const std::string& name) { type = types.at(name); }, "By default the file's name tells")
      ->check(CLI::IsMember(types))
      ->type_name("");
}

void declare_csv(CLI::App& app, CsvOptions& csv) {
  app.option_defaults()->group("For CSV and TSV");
  const auto set_delimiter = [&csv](const std::string& given) {
    const bool is_tab = given == "tab" || given == "\\t";
    if (!is_tab && (given.size() != 1 || given.find_first_of("\"\r\n") == 0))
      throw CLI::ValidationError("--delimiter", "takes one character, or the word tab");
    csv.delimiter = is_tab ? '\t' : given.front();
  };
  app.add_option_function<std::string>("--delimiter", set_delimiter, "What divides the cells, if that is not found out")
      ->type_name("CHARACTER");
  app.add_option("--header-line", csv.header_line, "The header's line, if that is not found out")
      ->check(CLI::PositiveNumber.description(""))
      ->type_name("N");
  app.add_option("--fields", csv.fields, "The columns' names. The file then has no header, or that of --header-line")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("A,B");
  app.add_option("--column", csv.columns, "A column's type: " + CLI::detail::join(cell_types(), ", "))
      ->allow_extra_args(false)
      ->type_name("NAME=TYPE");
  app.add_option_function<std::string>(
         "--decimal", [&csv](const std::string& mark) { csv.decimal_mark = mark == "comma" ? ',' : '.'; },
         "What begins a number's fraction")
      ->check(CLI::IsMember({"point", "comma"}))
      ->type_name("");
  app.add_flag("--headerline")
      ->description("Not needed: a file has a header unless --fields is given")
      ->excludes("--fields");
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
  app.add_option("FILE,--file", options.file, "By default standard input. It may be gzip")->type_name("PATH");
  std::string dump;
  app.add_option("--dump", dump,
                 "A folder or an archive of mongodump's, which may also stand in place of COLLECTION or FILE. "
                 "COLLECTION then chooses a database or a collection of it")
      ->excludes("--file")
      ->type_name("PATH");
  app.get_option("--collection")->required(false);
  declare_type(app, options.type);
  app.add_flag("--drop", options.drop, "Drop the collection first, with its indexes");
  app.add_flag("--upsert", options.upsert, "Replace a document that has the same _id");
  app.add_flag("--skip-bad", options.skip_bad, "Report a bad record and go on, instead of stopping");
  app.add_flag("--jsonArray")->description("Not needed: an array is recognised");
  declare_csv(app, options.csv);
  parse(app, words);

  auto& [target, database, name] = options.collection;
  if (dump.empty() && options.file != "-" && DumpReader::is_dump(options.file)) dump = options.file;
  if (dump.empty() && app.count("--file") == 0 && DumpReader::is_dump(name)) dump = std::exchange(name, {});
  if (dump.empty() && app.count("--collection") == 0) throw CLI::RequiredError("COLLECTION");
  // With input from a pipe or a file, a collection may well be named like a file.
  if (dump.empty() && options.file == "-" && std::filesystem::is_regular_file(name) &&
      std::filesystem::is_character_file("/dev/stdin"))
    throw CLI::ValidationError(name, "this is a file: name the collection before it");
  options.csv.replaces_by_id = options.upsert;
  if (dump.empty()) return run_import(options);
  if (options.upsert || options.type || options.csv.is_used())
    throw CLI::ValidationError("--upsert, --type and the options for CSV do not apply to a dump");
  return run_restore({target, dump, name, database, options.drop, options.skip_bad});
}

int export_command(CLI::App& app, const Words& words) {
  ExportOptions options;
  declare_collection(app, options.collection);
  app.add_option("FILE,-o,--out", options.file, "By default standard output")->type_name("PATH");
  declare_type(app, options.type);
  app.add_option("--fields", options.fields, "The columns of CSV. By default every path that occurs")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("A,B");
  app.add_option("-q,--query", options.filter, "Only the documents that match")->type_name("JSON");
  app.add_option("--projection", options.projection, "Only these fields")->type_name("JSON");
  app.add_option("--sort", options.sort, "In this order")->type_name("JSON");
  app.add_option("--limit", options.limit, "At most this many")->type_name("N");
  app.add_flag("--array,--jsonArray", options.array, "One JSON array, instead of a document on each line");
  app.add_flag("--relaxed", options.relaxed, "Plain numbers and dates. A small int64 then imports as an int32");
  parse(app, words);
  return run_export(options);
}

int dump_command(CLI::App& app, const Words& words) {
  DumpOptions options;
  declare_target(app, options.target);
  app.add_option("DIRECTORY,-o,--out", options.directory, "Missing or empty")->required()->type_name("PATH");
  app.add_option("-d,--db", options.database, "Only this database")->type_name("NAME");
  parse(app, words);
  return run_dump(options);
}

int backup_command(CLI::App& app, const Words& words) {
  Target target;
  std::string directory;
  declare_target(app, target);
  app.add_option("DIRECTORY", directory, "Missing or empty. With a URI, the server writes it")
      ->required()
      ->type_name("");
  parse(app, words);
  target.open(Target::Use::Read).backup(directory);
  report("Backed up to " + directory + ", which opens as it is.");
  return 0;
}

int compact_command(CLI::App& app, const Words& words) {
  Target target;
  declare_target(app, target);
  parse(app, words);
  report("Freed " + counted(target.open(Target::Use::Write).compact(), "byte") + ".");
  return 0;
}

int check_command(CLI::App& app, const Words& words) {
  Target target;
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
      {"import", "Stores the documents of a JSON, CSV, TSV or BSON file, or restores a dump.", import_command},
      {"export", "Writes a collection as Extended JSON that keeps every type, or as CSV, TSV or BSON.", export_command},
      {"dump", "Writes a folder that mongorestore reads, from one snapshot.", dump_command},
      {"backup", "Copies a store as it is at one moment, while it goes on serving.", backup_command},
      {"compact", "Gives back the disk space of what was deleted or overwritten.", compact_command},
      {"check", "Verifies checksums, documents and indexes.", check_command},
      {"salvage", "Copies what can be read of a damaged store, and says what was lost.", salvage_command},
      {"top", "Shows a running store's load and the documents that writers compete for, live.", top_command},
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
  app.add_flag("--readOnly", options.target.is_read_only, "Refuses writes, and changes no byte of the directory");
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
  // The first release had no such subcommands, so a script may have a store of one of those names.
  const bool names_store = !words.empty() && (words.front() == "compact" || words.front() == "dump") &&
                           std::filesystem::exists(words.front() + "/SHEAF");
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
  const int status = sheaf::run_as_main_thread("sheaf", [&] { return sheaf::shell::dispatch(words); });
  status == 0 ? sheaf::shell::keep_created_stores() : sheaf::shell::remove_unused_stores();
  return status;
} catch (const std::exception& error) {
  sheaf::shell::report(error.what());
  sheaf::shell::remove_unused_stores();
  return 1;
}
