#include "query/service/hello.h"

#include "engine/base/clock.h"
#include "query/service/instance.h"
#include "query/service/request.h"

namespace sheaf::query {

void add_limits(const Instance& instance, bson::Builder& reply) {
  constexpr std::int32_t max_wire_version = 25;  // That of MongoDB 8.0.
  reply.add("maxBsonObjectSize", static_cast<std::int32_t>(bson::max_document_size));
  reply.add("maxMessageSizeBytes", static_cast<std::int32_t>(max_message_size));
  reply.add("maxWriteBatchSize", static_cast<std::int32_t>(max_write_batch));
  reply.add("localTime", bson::Value(bson::Date{wall_ms()}));
  reply.add("logicalSessionTimeoutMinutes", bson::Value::narrowest(instance.parameters.session_timeout_minutes));
  reply.add("minWireVersion", 0)
      .add("maxWireVersion", max_wire_version)
      .add("readOnly", instance.engine.is_read_only());
}

}  // namespace sheaf::query
