#include "tools/shell/transfer/export.h"

#include <algorithm>

#include "tools/shell/progress.h"
#include "tools/shell/text.h"
#include "tools/shell/transfer/csv_export.h"

namespace sheaf::shell {
namespace {

Document json_flag(std::string_view flag, const std::string& text) try {
  return Document::from_json(text);
} catch (const Error& error) {
  throw std::runtime_error(fmt::format("{} takes a JSON object, with its names in quotes: {}", flag, error.what()));
}

// JSON and CSV are text, and could only hold such bytes by changing them.
void require_utf8(const Document& document) {
  const std::optional<std::string> path = document.find_invalid_text();
  if (!path) return;
  throw std::runtime_error(
      fmt::format("the export is incomplete: the field {:?} of the document with the _id {} is not UTF-8. Update it, "
                  "or export a .bson file, which keeps every byte",
                  *path, document.contains("_id") ? document["_id"].to_json() : "left out"));
}

FileType type_to_export(const ExportOptions& options) {
  const bool asks_for_json = options.array || options.relaxed;
  const FileType type =
      options.type.value_or(asks_for_json ? FileType::Json : type_by_name(options.file).value_or(FileType::Json));
  if (type != FileType::Json && asks_for_json) throw std::runtime_error("--array and --relaxed are for JSON");
  if (type != FileType::Csv && type != FileType::Tsv && !options.fields.empty())
    throw std::runtime_error("--fields names the columns of CSV: for other files, use --projection");
  if (!options.type &&
      (options.file.ends_with(".xlsx") || options.file.ends_with(".xls") || options.file.ends_with(".ods")))
    report(fmt::format("{} gets JSON. For a spreadsheet, export a .csv file.", options.file));
  return type;
}

}  // namespace

int run_export(const ExportOptions& options) {
  const FileType type = type_to_export(options);
  const Document filter = json_flag("--query", options.filter);
  const FindOptions find{.projection = json_flag("--projection", options.projection),
                         .sort = json_flag("--sort", options.sort),
                         .limit = options.limit};
  const Collection collection = options.collection.open(Target::Use::Read);
  if (std::ranges::count(collection.database().list_collection_names(), collection.name()) == 0) {
    throw std::runtime_error(fmt::format("there is no collection {}", full_name(collection)));
  }
  Cursor documents = collection.find(filter, find);

  // The file is opened last, so that a mistake above leaves an older export as it was.
  OutputFile file(options.file);
  std::optional<CsvExport> table;
  if (type == FileType::Csv || type == FileType::Tsv)
    table.emplace(file, type == FileType::Csv ? ',' : '\t', options.fields);
  Progress progress(!file.is_terminal());
  std::int64_t count = 0;
  if (options.array) file.write("[");
  for (const Document& document : documents) {
    if (type != FileType::Bson) require_utf8(document);
    if (table) {
      table->add(document);
    } else if (type == FileType::Bson) {
      file.write(document.bson());
    } else {
      const std::string json = document.to_json(options.relaxed ? JsonFormat::Relaxed : JsonFormat::Canonical);
      file.write(options.array ? (count == 0 ? "\n" : ",\n") + json : json + '\n');
    }
    progress.show(++count);
  }
  if (table) table->finish();
  if (options.array) file.write("\n]\n");
  file.close();
  progress.erase();
  report(fmt::format("Exported {} from {}.", counted(count, "document"), full_name(collection)));
  return 0;
}

}  // namespace sheaf::shell
