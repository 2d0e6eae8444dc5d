#include "tools/shell/export.h"

#include <algorithm>

#include "tools/shell/progress.h"
#include "tools/shell/text.h"

namespace sheaf::shell {
namespace {

Document json_flag(std::string_view flag, const std::string& text) try {
  return Document::from_json(text);
} catch (const Error& error) {
  throw std::runtime_error(fmt::format("{} takes a JSON object, with its names in quotes: {}", flag, error.what()));
}

}  // namespace

int run_export(const ExportOptions& options) {
  const Document filter = json_flag("--query", options.filter);
  const FindOptions find{.projection = json_flag("--projection", options.projection),
                         .sort = json_flag("--sort", options.sort),
                         .limit = options.limit};
  const Collection collection = options.collection.open(IfMissing::Refuse);
  if (std::ranges::count(collection.database().list_collection_names(), collection.name()) == 0) {
    throw std::runtime_error(fmt::format("there is no collection {}", full_name(collection)));
  }
  Cursor documents = collection.find(filter, find);

  // The file is opened last, so that a mistake above leaves an older export as it was.
  const FilePtr file = open_file(options.file, "w", stdout);
  const std::string file_name = options.file == "-" ? "standard output" : options.file;
  Progress progress(isatty(fileno(file.get())) == 0);
  std::int64_t count = 0;
  std::string text = options.array ? "[" : "";
  for (const Document& document : documents) {
    if (options.array) text += count == 0 ? "\n" : ",\n";
    text += document.to_json(options.relaxed ? JsonFormat::Relaxed : JsonFormat::Canonical);
    if (!options.array) text += '\n';
    if (text.size() >= 65536) write_all(file.get(), std::exchange(text, {}), file_name);
    progress.show(++count);
  }
  write_all(file.get(), options.array ? text + "\n]\n" : text, file_name);
  progress.erase();
  report(fmt::format("Exported {} from {}.", counted(count, "document"), full_name(collection)));
  return 0;
}

}  // namespace sheaf::shell
