#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "engine/bson/value.h"

struct UCollator;

namespace sheaf::bson {

class Collator;

// Null is the simple collation, which compares bytes.
using CollatorPtr = std::shared_ptr<const Collator>;

// Compares text by the rules of a language. Immutable, and safe to share between threads.
class Collator {
 public:
  // Parses a `collation` document. Throws if it is malformed, or if ICU has no such locale.
  static CollatorPtr parse(DocumentView specification);

  // Whether two collations, either of which may be the simple one, are the same.
  static bool same(const Collator* left, const Collator* right);

  // Sort keys are comparable only with those made under the same version.
  static std::string sort_key_version();

  Collator(std::shared_ptr<UCollator> icu, Document specification)
      : icu_(std::move(icu)), specification_(std::move(specification)) {}

  int compare(std::string_view left, std::string_view right) const;

  // Bytes that sort as compare() does.
  std::string sort_key(std::string_view text) const;

  // With every option spelled out, as listIndexes shows it.
  const Document& specification() const { return specification_; }

 private:
  std::shared_ptr<UCollator> icu_;
  Document specification_;
};

}  // namespace sheaf::bson
