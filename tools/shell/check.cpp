#include "tools/shell/check.h"

#include "tools/shell/progress.h"
#include "tools/shell/target.h"
#include "tools/shell/text.h"

namespace sheaf::shell {
namespace {

void print(const std::string& line) { write_all(stdout, escape_controls(line) + '\n', "standard output"); }

}  // namespace

int run_check(const Target& target) {
  const Client client = target.open(Target::Use::Read);
  std::int64_t collections = 0;
  std::int64_t problems = 0;
  std::int64_t with_invalid_text = 0;
  for (const std::string& name : client.list_database_names()) {
    const Database database = client[name];
    for (const Document& entry : database.run_cursor_command(
             {{"listCollections", 1},
              {"filter", {{"type", {{"$ne", "view"}}}, {"name", {{"$ne", "system.views"}}}}}})) {
      // One full validation reads every file of the store.
      const Document found = database.run_command({{"validate", entry["name"]}, {"full", collections++ == 0}});
      print(
          fmt::format("{}: {}, {}", found["ns"].as_string(), counted(found["nrecords"].as_int64(), "document"),
                      found["valid"].as_bool() && !found.contains("nInvalidTextDocuments") ? "ok" : "with problems:"));
      if (found.contains("nInvalidTextDocuments")) {
        for (const Value warning : found["warnings"].as_array()) print(fmt::format("  {}", warning.as_string()));
        ++with_invalid_text;
      }
      for (const Value error : found["errors"].as_array()) {
        print(fmt::format("  {}", error.as_string()));
        ++problems;
      }
    }
  }
  report(fmt::format("Checked {}, and found {}.{}", counted(collections, "collection"),
                     counted(problems + with_invalid_text, "problem"),
                     problems > 0 ? " Restore a backup, or see sheaf salvage --help."
                     : with_invalid_text > 0
                         ? " Nothing is damaged, but most drivers cannot read such text: update those fields."
                         : ""));
  return problems + with_invalid_text > 0 ? 1 : 0;
}

int run_salvage(const std::string& damaged, const std::string& copy) {
  const std::vector<std::string> losses = salvage(damaged, copy);
  for (const std::string& loss : losses) print(loss);
  report(fmt::format("{} holds {}, without the change log. {} is unchanged.", copy,
                     losses.empty() ? "everything" : "what was left", damaged));
  return 0;
}

}  // namespace sheaf::shell
