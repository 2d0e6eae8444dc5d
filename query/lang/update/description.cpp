#include "query/lang/update/description.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "engine/bson/builder.h"
#include "query/lang/common/path.h"
#include "query/lang/update/update_path.h"

namespace sheaf::query {
namespace {

using bson::DocumentView;
using bson::FieldIterator;
using bson::ValueView;

// What happened to one child of a document or array.
struct Change {
  enum class Kind { Removed, Modified, Inserted, Inside };  // In the order in which a document reports them.

  Kind kind;
  std::string_view name;
  ValueView before;
  ValueView after;
  std::vector<Change> inside;
  std::optional<std::int32_t> truncated_to;  // The new length of an array that became shorter. It goes with `inside`.
};

// Walks two versions of a container in step. A field that has moved counts as inserted where it now is.
void find_changed_children(Change& parent) {
  const bool is_array = parent.after.is_array();
  const FieldIterator end;
  FieldIterator later = parent.after.as_document().begin();
  std::vector<std::string_view> unmatched;
  for (const auto [name, value] : parent.before.as_document()) {
    if (later == end || (!is_array && later->name != name)) {
      unmatched.push_back(name);
      continue;
    }
    if (!value.is_identical_to(later->value)) {
      parent.inside.push_back({Change::Kind::Modified, later->name, value, later->value});
    }
    ++later;
  }
  std::set<std::string_view> inserted;
  for (; later != end; ++later) {
    parent.inside.push_back({Change::Kind::Inserted, later->name, {}, later->value});
    inserted.insert(later->name);
  }
  if (is_array && !unmatched.empty()) {
    parent.truncated_to = static_cast<std::int32_t>(parent.after.as_array().size());
    return;
  }
  for (const std::string_view name : unmatched) {
    if (!inserted.contains(name)) parent.inside.push_back({Change::Kind::Removed, name});
  }
}

bool can_look_inside(const Change& change) {
  return change.kind == Change::Kind::Modified && change.after.is_container() &&
         change.before.type() == change.after.type();
}

void report_whole(Change& change) {
  change.inside.clear();
  change.truncated_to.reset();
}

// The edits that reach one container, by the child that they go on to. An empty path ends at that child.
class EditRoutes {
 public:
  EditRoutes(std::span<const Edit> edits, bool in_array) {
    for (const Edit& edit : edits) {
      const PathView path(edit.path);
      const Edit rest{path.is_last() ? "" : path.tail().text(), edit.modifier};
      const std::optional<std::size_t> position = in_array ? update_position(path.head()) : std::nullopt;
      if (in_array && !position) {
        to_any_.push_back(rest);
        selects_ = selects_ || is_array_selector(path.head());
        selects_all_ = selects_all_ || path.head() == "$[]";
      } else {
        by_name_[position ? std::to_string(*position) : std::string(path.head())].push_back(rest);
      }
    }
  }

  std::vector<Edit> to(std::string_view name) const {
    std::vector<Edit> edits = to_any_;
    if (const auto found = by_name_.find(name); found != by_name_.end()) {
      edits.insert(edits.end(), found->second.begin(), found->second.end());
    }
    return edits;
  }

  bool selects() const { return selects_; }
  bool selects_all() const { return selects_all_; }

 private:
  std::map<std::string, std::vector<Edit>, std::less<>> by_name_;
  std::vector<Edit> to_any_;
  bool selects_ = false;
  bool selects_all_ = false;
};

void follow_append(Change& array) {
  if (array.before.as_array().empty()) return;
  find_changed_children(array);
  const auto is_new = [](const Change& element) { return element.kind == Change::Kind::Inserted; };
  if (array.truncated_to || !std::ranges::all_of(array.inside, is_new)) return report_whole(array);
  array.kind = Change::Kind::Inside;
}

void follow_edits(Change& parent, std::span<const Edit> edits) {
  const EditRoutes routes(edits, parent.after.is_array());
  find_changed_children(parent);
  // As in MongoDB, selecting several elements reports the array, and `$[]` among several reports its one element whole.
  if (routes.selects() && parent.inside.size() > 1) return report_whole(parent);
  parent.kind = Change::Kind::Inside;
  if (routes.selects_all() && parent.after.as_array().size() > 1) return;

  // The nulls that pad an array are implied.
  std::erase_if(parent.inside, [&](const Change& child) {
    return child.kind == Change::Kind::Inserted && child.after.is_null() && routes.to(child.name).empty();
  });
  for (Change& child : parent.inside) {
    if (!can_look_inside(child)) continue;
    const std::vector<Edit> onward = routes.to(child.name);
    const auto last = std::ranges::find_if(onward, &std::string_view::empty, &Edit::path);
    if (last == onward.end()) {
      follow_edits(child, onward);
    } else if (last->modifier->appends() && child.after.is_array()) {
      follow_append(child);
    }
  }
}

// Returns the size of the changes inside, as MongoDB weighs them against the value that they would stand for.
std::size_t follow_differences(Change& parent) {
  constexpr std::size_t container_bytes = 5;
  constexpr std::size_t section_bytes = 8;
  constexpr std::size_t array_mark_bytes = 4;
  constexpr std::size_t truncation_bytes = 7;
  constexpr std::size_t field_bytes = 2;

  const bool is_array = parent.after.is_array();
  find_changed_children(parent);
  std::size_t size = container_bytes + (is_array ? array_mark_bytes : 0) + (parent.truncated_to ? truncation_bytes : 0);
  std::set<Change::Kind> sections;
  for (Change& child : parent.inside) {
    std::size_t value_size = child.kind == Change::Kind::Removed ? 1 : child.after.bytes().size();
    if (can_look_inside(child)) {
      const std::size_t in_parts = follow_differences(child);
      if (in_parts < value_size) child.kind = Change::Kind::Inside;
      if (in_parts >= value_size) report_whole(child);
      value_size = std::min(value_size, in_parts);
    }
    const bool has_tag = is_array || child.kind == Change::Kind::Inside;
    if (!has_tag) sections.insert(child.kind);
    size += field_bytes + (has_tag ? 1 : 0) + child.name.size() + value_size;
  }
  return size + sections.size() * section_bytes;
}

class DescriptionWriter {
 public:
  std::optional<bson::Document> of(Change& root) {
    if (!add_inside(root)) return std::nullopt;
    bson::Builder out;
    out.add("updatedFields", updated_.finish_view()).add("removedFields", removed_.finish_value());
    out.add("truncatedArrays", truncated_.finish_value());
    if (const DocumentView paths = disambiguated_.finish_view(); !paths.empty()) out.add("disambiguatedPaths", paths);
    return out.finish();
  }

 private:
  // Returns false once the description has outgrown a document, as long names above many changes can make it.
  bool add_inside(Change& parent) {
    if (parent.truncated_to) {
      truncated_.open_document().add("field", path_).add("newSize", *parent.truncated_to).close();
      disambiguate_path();
    }
    if (!parent.after.is_array()) std::ranges::stable_sort(parent.inside, {}, &Change::kind);
    const std::size_t parent_size = path_.size();
    const std::string_view separator = parts_.empty() ? "" : ".";
    for (Change& child : parent.inside) {
      path_.append(separator).append(child.name);
      parts_.push_back({child.name, parent.after.is_array()});
      if (child.kind != Change::Kind::Inside) disambiguate_path();
      if (child.kind == Change::Kind::Removed) {
        removed_.push(path_);
      } else if (child.kind != Change::Kind::Inside) {
        updated_.add(path_, child.after);
      } else if (!add_inside(child)) {
        return false;
      }
      if (updated_.size() + removed_.size() + truncated_.size() + disambiguated_.size() > bson::max_document_size)
        return false;
      path_.resize(parent_size);
      parts_.pop_back();
    }
    return true;
  }

  // A path is ambiguous if a name in it has a dot, or could be taken for a position in an array.
  void disambiguate_path() {
    const auto is_ambiguous = [&](const Part& part) {
      return !part.is_position &&
             (!PathView(part.name).is_last() || (&part != parts_.data() && array_position(part.name)));
    };
    if (std::ranges::none_of(parts_, is_ambiguous)) return;
    disambiguated_.open_array(path_);
    for (const auto& [name, is_position] : parts_) {
      is_position ? disambiguated_.push(static_cast<std::int32_t>(*array_position(name))) : disambiguated_.push(name);
    }
    disambiguated_.close();
  }

  struct Part {
    std::string_view name;
    bool is_position;
  };

  std::string path_;
  std::vector<Part> parts_;  // Of path_.
  bson::Builder disambiguated_;
  bson::Builder updated_;
  bson::Builder removed_{bson::Type::Array};
  bson::Builder truncated_{bson::Type::Array};
};

}  // namespace

std::optional<bson::Document> describe_edits(DocumentView before, DocumentView after, std::span<const Edit> edits) {
  Change root{.kind = Change::Kind::Modified, .before = before.as_value(), .after = after.as_value()};
  follow_edits(root, edits);
  return DescriptionWriter().of(root);
}

std::optional<bson::Document> describe_difference(DocumentView before, DocumentView after) {
  Change root{.kind = Change::Kind::Modified, .before = before.as_value(), .after = after.as_value()};
  if (follow_differences(root) >= after.bytes().size()) return std::nullopt;
  return DescriptionWriter().of(root);
}

}  // namespace sheaf::query
