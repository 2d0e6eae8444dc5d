#include "engine/base/fail.h"
#include "query/lang/expr/operator.h"

namespace sheaf::query::expr {
namespace {

class MetadataField final : public Expression {
 public:
  explicit MetadataField(Metadata kind) : path_(path_of(kind)) {}

  Value evaluate(bson::DocumentView /*root*/, Environment& environment) const override {
    return Value::copy_of(environment.metadata[path_]);
  }

  Dependencies dependencies() const override { return {.paths = {std::string(path_)}}; }
  Value to_bson() const override { return Builder().add("$meta", path_.substr(1)).finish_value(); }

 private:
  std::string_view path_;
};

}  // namespace

ExpressionPtr parse_meta(ValueView argument, CompileScope& scope) {
  if (!argument.is_string()) fail(ErrorCode::MetaArgumentNotString, "$meta needs a name, such as 'textScore'");
  const std::optional<Metadata> kind = metadata_named(argument.as_string());
  if (!kind) fail(ErrorCode::MetaKindUnknown, "$meta has no '{}'", argument.as_string());
  scope.want(*kind);
  return std::make_shared<MetadataField>(*kind);
}

}  // namespace sheaf::query::expr
