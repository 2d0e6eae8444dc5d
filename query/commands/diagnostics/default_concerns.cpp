#include "engine/base/clock.h"
#include "engine/base/fail.h"
#include "query/commands/diagnostics/commands.h"
#include "query/service/operation.h"
#include "query/service/stored_setting.h"

namespace sheaf::query {
namespace {

void add_defaults(bson::DocumentView setting, bson::Builder& reply) {
  const bson::ValueView read = setting["defaultReadConcern"];
  const bson::ValueView write = setting["defaultWriteConcern"];
  read.is_missing() ? reply.open_document("defaultReadConcern").add("level", "local").close()
                    : reply.add("defaultReadConcern", read);
  write.is_missing() ? reply.open_document("defaultWriteConcern").add("w", "majority").add("wtimeout", 0).close()
                     : reply.add("defaultWriteConcern", write);
  reply.add("updateWallClockTime", setting["updateWallClockTime"]);
  reply.add("defaultWriteConcernSource", write.is_missing() ? "implicit" : "global");
  reply.add("defaultReadConcernSource", read.is_missing() ? "implicit" : "global");
}

void check_defaults(bson::DocumentView read, bson::DocumentView write) {
  if (read.size() > (read.contains("level") ? 1 : 0) ||
      ReadConcern::parse(read, {}).level > ReadConcern::Level::Majority) {
    fail(ErrorCode::BadValue, "the default read concern has only a level, which is local, available or majority");
  }
  const WriteConcern concern = WriteConcern::parse(write);
  if (!concern.is_acknowledged) fail(ErrorCode::BadValue, "the default write concern must be acknowledged");
  if (concern.unsatisfiable) throw Error(*concern.unsatisfiable);
}

}  // namespace

void run_get_default_concerns(Operation& operation, bson::Builder& reply) {
  operation.arguments.flag("inMemory");  // What is stored is always in force.
  add_defaults(read_setting(*operation.reader(), default_concerns_setting).value_or(bson::Document()), reply);
}

// A concern that is left out stays as it is, and an empty one is removed.
void run_set_default_concerns(Operation& operation, bson::Builder& reply) {
  const auto read = operation.arguments.document("defaultReadConcern");
  const auto write = operation.arguments.document("defaultWriteConcern");
  operation.arguments.finish();
  if (!read && !write) fail(ErrorCode::BadValue, "{} needs defaultReadConcern or defaultWriteConcern", operation.name);
  check_defaults(read.value_or(bson::DocumentView()), write.value_or(bson::DocumentView()));

  bson::Document setting;
  operation.writer().run_exclusively({Namespace("admin", "$concerns")}, [&](txn::Transaction& transaction) {
    const bson::Document before = read_setting(transaction, default_concerns_setting).value_or(bson::Document());
    bson::Builder after;
    for (const auto& [name, given] : {std::pair("defaultReadConcern", read), std::pair("defaultWriteConcern", write)}) {
      if (!given || !given->empty()) after.add(name, given ? given->as_value() : before[name]);
    }
    setting = after.add("updateWallClockTime", bson::Value(bson::Date{wall_ms()})).finish();
    write_setting(transaction, default_concerns_setting, setting);
    transaction.on_commit([&](txn::Timestamp /*time*/) { operation.instance.default_concerns.take_from(setting); });
  });
  add_defaults(setting, reply);
}

}  // namespace sheaf::query
