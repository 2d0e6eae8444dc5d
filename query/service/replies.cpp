#include "query/service/replies.h"

#include <unicode/unistr.h>

namespace sheaf::query {
namespace {

// A message may quote a name from the request, and must be valid text of a modest size whatever that held.
std::string presentable(std::string_view message) {
  constexpr std::size_t longest = 2000;
  std::string text;
  icu::UnicodeString::fromUTF8({message.data(), static_cast<std::int32_t>(std::min(message.size(), longest))})
      .toUTF8String(text);
  return text;
}

}  // namespace

void add_error_fields(const Error& error, bson::Builder& out) {
  out.add("errmsg", presentable(error.what()));
  out.add("code", static_cast<std::int32_t>(error.code())).add("codeName", code_name(error.code()));
  if (!error.details_bson().empty()) out.add_fields(bson::DocumentView(error.details_bson().data()));
}

void add_failure(const Error& error, bson::Builder& reply) { add_error_fields(error, reply.add("ok", 0.0)); }

void add_cluster_time(bson::Timestamp time, bson::Builder& reply) {
  // Drivers expect a signature. MongoDB's is this too while it has no keys.
  // It is never destroyed, because a store in a static variable runs commands as it closes.
  static const auto& signature = *new bson::Document(bson::Builder()
                                                         .add("hash", bson::Value(bson::Binary{0, std::string(20, 0)}))
                                                         .add("keyId", std::int64_t{0})
                                                         .finish());
  const bson::Value value(time);
  reply.open_document("$clusterTime").add("clusterTime", value).add("signature", signature).close();
  reply.add("operationTime", value);
}

}  // namespace sheaf::query
