#include "tools/shell/transfer/csv_export.h"

#include <fmt/format.h>
#include <cstring>
#include <unordered_map>

#include "tools/shell/transfer/csv_cells.h"

namespace sheaf::shell {
namespace {

constexpr std::size_t most_columns_written = 16'384;  // As many as a spreadsheet has.
constexpr std::string_view waiting_name = "a temporary file";

bool nests(const Value& value) { return value.type() == Type::Document && !value.as_document().empty(); }

// Both `a.b` inside `a` and a field named "a.b" are at that path. A number is a position in an array.
Value value_at(const Value& container, std::string_view path) {
  const auto part = [&](std::string_view name) {
    return container.type() == Type::Array && is_digits(name) && name.size() < 10
               ? container[std::stoul(std::string(name))]
               : container[name];
  };
  const std::size_t dot = path.find('.');
  const Value whole = part(path);
  return !whole.is_missing() || dot == std::string_view::npos
             ? whole
             : value_at(part(path.substr(0, dot)), path.substr(dot + 1));
}

void flatten(const Document& document, const std::string& prefix, std::unordered_map<std::string, Value>& leaves) {
  for (const auto& [name, value] : document) {
    if (nests(value)) {
      flatten(value.as_document(), prefix + name + '.', leaves);
    } else if (!leaves.emplace(prefix + name, value).second) {
      throw std::runtime_error(
          fmt::format("a document has two values for the column '{}': export it as JSON", prefix + name));
    }
  }
}

}  // namespace

CsvExport::CsvExport(OutputFile& file, char delimiter, std::vector<std::string> fields)
    : file_(file), delimiter_(delimiter), columns_(std::move(fields)) {
  if (!columns_.empty()) {
    write_header();
    return;
  }
  waiting_.reset(std::tmpfile());
  if (!waiting_) fail_to("make", waiting_name);
}

void CsvExport::note_paths(const Document& document, const std::string& prefix) {
  for (const auto& [name, value] : document) {
    if (nests(value)) {
      note_paths(value.as_document(), prefix + name + '.');
    } else if (known_.insert(prefix + name).second) {
      if (columns_.size() == most_columns_written)
        throw std::runtime_error(fmt::format("the documents have more than {} paths: choose the columns with --fields",
                                             most_columns_written));
      columns_.push_back(prefix + name);
    }
  }
}

void CsvExport::add(const Document& document) {
  if (!waiting_) return write_row(document);
  note_paths(document, "");
  if (std::fwrite(document.bson().data(), document.bson().size(), 1, waiting_.get()) != 1)
    fail_to("write", waiting_name);
}

void CsvExport::finish() {
  if (!waiting_ || columns_.empty()) return;
  write_header();
  if (std::fseek(waiting_.get(), 0, SEEK_SET) != 0) fail_to("write", waiting_name);
  std::string bytes;
  for (std::uint32_t size = 0; std::fread(&size, sizeof size, 1, waiting_.get()) == 1;) {
    bytes.resize(size);
    std::memcpy(bytes.data(), &size, sizeof size);
    if (std::fread(&bytes[sizeof size], size - sizeof size, 1, waiting_.get()) != 1) fail_to("read", waiting_name);
    write_row(Document::from_bson(bytes));
  }
  if (std::ferror(waiting_.get()) != 0) fail_to("read", waiting_name);
}

void CsvExport::write_header() {
  std::string line;
  for (const std::string& path : columns_) line += cell_of(path, delimiter_) + delimiter_;
  line.back() = '\n';
  file_.write(line);
}

void CsvExport::write_row(const Document& document) {
  std::unordered_map<std::string, Value> leaves;
  if (waiting_) flatten(document, "", leaves);
  std::string line;
  for (const std::string& path : columns_) {
    const auto leaf = leaves.find(path);
    line += cell_of(!waiting_              ? value_at(document, path)
                    : leaf != leaves.end() ? leaf->second
                                           : Value::missing(),
                    delimiter_);
    line += delimiter_;
  }
  line.back() = '\n';
  file_.write(line);
}

}  // namespace sheaf::shell
