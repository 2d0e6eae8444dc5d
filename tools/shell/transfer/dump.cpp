#include "tools/shell/transfer/dump.h"

#include <fmt/format.h>
#include <algorithm>
#include <filesystem>

#include "sheaf/mapping.h"
#include "tools/shell/progress.h"
#include "tools/shell/text.h"
#include "tools/shell/transfer/dump_format.h"
#include "tools/shell/transfer/files.h"

namespace sheaf::shell {
namespace {

struct Definition {
  bool operator==(const Definition&) const = default;

  std::string database;
  std::string name;
  Document metadata;
};

std::vector<Definition> list_definitions(const Client& client, const std::string& only_database) {
  std::vector<Definition> definitions;
  for (const std::string& name : only_database.empty() ? client.list_database_names() : std::vector{only_database}) {
    const Database database = client[name];
    for (const Document& entry : database.run_cursor_command({{"listCollections", 1}})) {
      const std::string collection = entry["name"].as_string();
      if (!is_dumped(name, collection)) continue;
      const std::vector<Document> indexes =
          entry["type"] == "view" ? std::vector<Document>() : database[collection].list_indexes();
      Document metadata{
          {"options", entry["options"]}, {"indexes", indexes}, {"collectionName", collection}, {"type", entry["type"]}};
      if (const Value uuid = entry["info"]["uuid"]; !uuid.is_missing()) {
        std::string digits;
        for (const unsigned char byte : uuid.as_binary().bytes) digits += fmt::format("{:02x}", byte);
        metadata = metadata.with("uuid", digits);
      }
      definitions.push_back({name, collection, metadata});
    }
  }
  std::ranges::sort(definitions, {}, [](const Definition& each) { return std::tie(each.database, each.name); });
  return definitions;
}

std::string stored_name_of(const Definition& definition) {
  return (definition.metadata["type"] == "timeseries" ? std::string(buckets_prefix) : "") + definition.name;
}

// A cursor keeps its snapshot for as long as it lives, so all are opened before any is read. A view has none.
std::vector<std::optional<Cursor>> open_at_one_time(const Client& client, const std::vector<Definition>& definitions) {
  Document concern{{"level", "snapshot"}};
  std::vector<std::optional<Cursor>> cursors;
  for (const Definition& definition : definitions) {
    std::optional<Cursor>& cursor = cursors.emplace_back();
    if (definition.metadata["type"] == "view") continue;
    const Database database = client[definition.database];
    const Document find{{"find", stored_name_of(definition)}};
    if (!concern.contains("atClusterTime")) {
      const Document probe =
          database.run_command(find.with("limit", 1).with("singleBatch", true).with("readConcern", concern));
      concern = concern.with("atClusterTime", probe["cursor"]["atClusterTime"]);
    }
    cursor = database.run_cursor_command(
        find.with("batchSize", 0).with("noCursorTimeout", true).with("readConcern", concern));
  }
  return cursors;
}

}  // namespace

int run_dump(const DumpOptions& options) {
  namespace fs = std::filesystem;
  constexpr int most_attempts = 10;
  if (fs::exists(options.directory) && !fs::is_empty(options.directory))
    throw std::runtime_error(
        fmt::format("{} is not empty, and a dump must not be mixed with another", options.directory));
  const Client client = options.target.open(Target::Use::Read);

  // Listings cannot be read at a given time. If they are the same before and after, they were so at that time too.
  std::vector<Definition> definitions;
  std::vector<std::optional<Cursor>> cursors;
  for (int attempt = 0;; ++attempt) {
    std::vector<Definition> listed = list_definitions(client, options.database);
    if (attempt > 0 && listed == definitions) break;
    if (attempt == most_attempts)
      throw std::runtime_error("collections or indexes keep being created or dropped: take a backup, and dump that");
    definitions = std::move(listed);
    cursors.clear();
    cursors = open_at_one_time(client, definitions);
  }
  if (definitions.empty() && !options.database.empty())
    throw std::runtime_error(fmt::format("there is no database {}", options.database));

  Progress progress;
  std::int64_t count = 0;
  fs::create_directories(options.directory);
  const fs::path unfinished = fs::path(options.directory) / unfinished_mark;
  OutputFile(unfinished).close();
  for (std::size_t at = 0; at < definitions.size(); ++at) {
    const Definition& definition = definitions[at];
    const fs::path folder = fs::path(options.directory) / definition.database;
    fs::create_directories(folder);
    OutputFile metadata(folder / file_stem_of(definition.name).append(metadata_ending));
    metadata.write(definition.metadata.to_json(JsonFormat::Canonical));
    metadata.close();
    if (!cursors[at]) continue;
    OutputFile documents(folder / file_stem_of(stored_name_of(definition)).append(documents_ending));
    for (const Document& document : *cursors[at]) {
      documents.write(document.bson());
      progress.show(++count);
    }
    documents.close();
    cursors[at].reset();
  }
  fs::remove(unfinished);
  progress.erase();
  report(fmt::format("Dumped {} with {} to {}.", counted(std::ssize(definitions), "collection"),
                     counted(count, "document"), options.directory));
  return 0;
}

}  // namespace sheaf::shell
