#include "tools/shell/transfer/dump_reader.h"

#include <fmt/format.h>
#include <algorithm>
#include <boost/crc.hpp>
#include <charconv>
#include <filesystem>
#include <map>

#include "tools/shell/transfer/bson_records.h"
#include "tools/shell/transfer/dump_format.h"

namespace sheaf::shell {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view archive_magic = "\x6D\xE2\x99\x81";
constexpr std::string_view archive_terminator = "\xFF\xFF\xFF\xFF";

std::string_view series_of(std::string_view collection) {
  return collection.substr(collection.starts_with(buckets_prefix) ? buckets_prefix.size() : 0);
}

Document parse_metadata(std::string_view json, std::string_view source) try {
  return json.empty() ? Document() : Document::from_json(json);
} catch (const Error& error) {
  throw std::runtime_error(fmt::format("{}: {}", source, error.what()));
}

Document checked(std::string_view bytes, const InputFile& file) try {
  return Document::from_bson(bytes);
} catch (const Error& error) {
  throw std::runtime_error(fmt::format("{} is damaged: {}", file.name(), error.what()));
}

// The part of a file's name before `ending` and any .gz, if it has that ending.
std::optional<std::string> stem_before(std::string_view ending, const fs::path& file) {
  const std::string name = file.extension() == ".gz" ? file.stem() : file.filename();
  if (!name.ends_with(ending) || name.starts_with("._")) return std::nullopt;  // macOS adds such files to a copy.
  return name.substr(0, name.size() - ending.size());
}

std::string unescaped(std::string_view name) {
  std::string text;
  for (std::size_t at = 0; at < name.size(); ++at) {
    unsigned char byte = name[at] == '+' ? ' ' : name[at];
    if (byte == '%' && at + 2 < name.size() &&
        std::from_chars(&name[at + 1], &name[at + 1] + 2, byte, 16).ptr == &name[at + 1] + 2)
      at += 2;
    text += static_cast<char>(byte);
  }
  return text;
}

class DumpFolder final : public DumpReader {
 public:
  explicit DumpFolder(const fs::path& root) {
    if (fs::exists(root / unfinished_mark) || fs::exists(root / ".." / unfinished_mark))
      throw std::runtime_error(fmt::format("{} is of a dump that failed or is still being written", root.native()));
    has_oplog = fs::exists(root / "oplog.bson") || fs::exists(root / "oplog.bson.gz");
    for (const fs::directory_entry& entry : fs::directory_iterator(root)) {
      if (entry.is_directory()) add_database(entry.path());
    }
    if (collections.empty()) add_database(fs::canonical(root));
  }

  void read(const Visit& visit) override {
    for (std::size_t at = 0; at < files_.size(); ++at) {
      if (files_[at].empty()) continue;
      InputFile file(files_[at]);
      for (std::string_view bytes; !(bytes = take_bson(file)).empty();) visit(at, checked(bytes, file));
    }
  }

 private:
  void add_database(const fs::path& folder) {
    std::map<std::string, fs::path> metadata;  // Both by their stem.
    std::map<std::string, fs::path> documents;
    for (const fs::path& file : fs::directory_iterator(folder)) {
      if (const auto stem = stem_before(metadata_ending, file)) metadata[*stem] = file;
      if (const auto stem = stem_before(documents_ending, file)) documents[*stem] = file;
    }
    // The documents are found by the collection's name, since a long one gives its buckets a stem of their own.
    for (const auto& [stem, file] : metadata) {
      DumpedCollection collection = read_definition(folder, stem, file);
      const auto buckets = documents.extract(file_stem_of(std::string(buckets_prefix) + collection.name));
      const auto plain = documents.extract(stem);
      files_.push_back(buckets ? buckets.mapped() : plain ? plain.mapped() : "");
      collections.push_back(std::move(collection));
    }
    for (const auto& [stem, file] : documents) {
      collections.push_back({.database = folder.filename(), .name = unescaped(series_of(stem))});
      files_.push_back(file);
    }
  }

  static DumpedCollection read_definition(const fs::path& folder, std::string_view stem, const fs::path& path) {
    constexpr std::size_t most_metadata_bytes = 64 << 20;
    InputFile file(path);
    const Document metadata = parse_metadata(file.peek(most_metadata_bytes), file.name());
    const Value name = metadata["collectionName"];
    return {.database = folder.filename(),
            .name = name.type() == Type::String ? std::string(name.as_string()) : unescaped(stem),
            .metadata = metadata};
  }

  std::vector<fs::path> files_;  // For each collection. It is empty for a view.
};

// After its magic number, an archive is blocks of documents that each end with a terminator. The first describes the
// collections. Each other begins with a collection's name, and the last of each collection has the checksum of its
// documents.
class DumpArchive final : public DumpReader {
 public:
  explicit DumpArchive(const std::string& path) : file_(path) {
    if (!file_.peek(archive_magic.size()).starts_with(archive_magic))
      throw std::runtime_error(fmt::format("{} is neither a folder nor an archive of mongodump's", file_.name()));
    file_.skip(archive_magic.size());
    next_in_block();  // The version of the tool.
    while (const std::optional<Document> entry = next_in_block()) {
      const auto [database, name] = name_in(*entry);
      has_oplog = has_oplog || database.empty();
      positions_[{database, name}] = collections.size();
      collections.push_back({database, name, parse_metadata((*entry)["metadata"].as_string(), file_.name())});
    }
  }

  void read(const Visit& visit) override {
    using Checksum = boost::crc_optimal<64, 0x42F0E1EBA9EA3693, UINT64_MAX, UINT64_MAX, true, true>;
    std::map<std::size_t, Checksum> unfinished;
    for (std::size_t at = 0; at < collections.size(); ++at) {
      if (collections[at].metadata["type"] != "view") unfinished[at];
    }
    while (!file_.peek(1).empty()) {
      const Document header = next_in_block().value_or(Document());
      const auto position = positions_.find(name_in(header));
      if (position == positions_.end())
        throw std::runtime_error(
            fmt::format("{} is damaged: it has documents of a collection that it does not list", file_.name()));
      Checksum& checksum = unfinished[position->second];
      while (const std::optional<Document> document = next_in_block()) {
        checksum.process_bytes(document->bson().data(), document->bson().size());
        visit(position->second, *document);
      }
      if (header["EOF"] != true) continue;
      if (header["CRC"] != static_cast<std::int64_t>(checksum.checksum()))
        throw std::runtime_error(
            fmt::format("{} is damaged: the checksum of {} is wrong", file_.name(), position->first.second));
      unfinished.erase(position->second);
    }
    if (!unfinished.empty()) fail_as_cut_short();
  }

 private:
  using Name = std::pair<std::string, std::string>;

  Name name_in(const Document& fields) const {
    if (fields["db"].type() != Type::String || fields["collection"].type() != Type::String)
      throw std::runtime_error(fmt::format("{} is damaged: a block has no name", file_.name()));
    return {std::string(fields["db"].as_string()), std::string(series_of(fields["collection"].as_string()))};
  }

  [[noreturn]] void fail_as_cut_short() const {
    throw std::runtime_error(fmt::format("{} ends before its last collection does, so it was cut short", file_.name()));
  }

  std::optional<Document> next_in_block() {
    const std::string_view start = file_.peek(archive_terminator.size());
    if (start.empty()) fail_as_cut_short();
    if (!start.starts_with(archive_terminator)) return checked(take_bson(file_), file_);
    file_.skip(archive_terminator.size());
    return std::nullopt;
  }

  InputFile file_;
  std::map<Name, std::size_t> positions_;
};

}  // namespace

std::unique_ptr<DumpReader> DumpReader::open(const std::string& path) {
  if (!fs::is_directory(path)) return std::make_unique<DumpArchive>(path);
  auto folder = std::make_unique<DumpFolder>(path);
  if (folder->collections.empty()) throw std::runtime_error(fmt::format("{} holds no files of mongodump's", path));
  return folder;
}

bool DumpReader::is_dump(const std::string& path) try {
  if (fs::is_directory(path)) return !DumpFolder(path).collections.empty();
  return fs::is_regular_file(path) && InputFile(path).peek(archive_magic.size()).starts_with(archive_magic);
} catch (const std::runtime_error&) {
  return fs::is_directory(path);
}

}  // namespace sheaf::shell
