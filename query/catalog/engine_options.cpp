#include "query/catalog/engine_options.h"

#include "engine/base/fail.h"

namespace sheaf::query {

void check_engine_options(bson::DocumentView options) {
  for (const auto [engine, settings] : options) {
    if (!settings.is_document()) fail(ErrorCode::BadValue, "storageEngine.{} must be a document", engine);
    if (engine != "wiredTiger" && engine != "inMemory")
      fail(ErrorCode::InvalidOptions, "there is no storage engine '{}'", engine);
    const bson::ValueView text = settings.as_document()["configString"];
    if (text.is_string() && text.as_string().find("encryption=") != std::string_view::npos &&
        text.as_string().find("encryption=(keyid=,name=)") == std::string_view::npos) {
      fail(ErrorCode::NotImplemented, "Sheaf does not support the storage engine's option encryption");
    }
  }
}

}  // namespace sheaf::query
