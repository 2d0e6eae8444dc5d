#include "engine/bson/json.h"
#include "engine/bson/validate.h"
#include "query/commands/commands.h"
#include "query/service/instance.h"
#include "query/service/repair/validate.h"
#include "query/service/request.h"
#include "tests/fuzz/fuzzer.h"

namespace sheaf::test {
namespace {

// They would write files, or outlast the input.
bool is_left_out(std::string_view name) { return name == "backup" || name == "setParameter" || name == "createUser"; }

void run(query::Instance& instance, bson::DocumentView command) {
  bson::Builder request;
  for (const bson::Field field : command) {
    if (field.name != "maxTimeMS") request.add(field);
  }
  if (!command.contains("$db")) request.add("$db", "test");
  bson::Builder reply;
  query::run_command(instance, {.command = request.add("maxTimeMS", 200).finish_view(), .caller = Caller{1}}, reply);
  const bson::DocumentView answer = reply.finish_view();
  const bson::ValueView errors = answer["writeErrors"];
  const bson::ValueView code = (errors.is_array() ? errors.as_array()[0].as_document() : answer)["code"];
  if (code.is_integer() && ErrorCode{code.as_int32()} == ErrorCode::InternalError)
    require(false, bson::to_relaxed_json(answer));
}

void validate_and_drop_all(query::Instance& instance) {
  instance.expire_idle(INT64_MAX / 2);
  txn::Transaction transaction(instance.engine);
  for (const query::Namespace& name : query::Catalog::list(transaction)) {
    const query::CollectionPtr collection = instance.catalog.require(transaction, name);
    for (const std::string& error : query::validate(transaction, *collection, instance.shutdown).errors)
      require(false, error);
    instance.catalog.drop(transaction, *collection);
  }
  transaction.commit();
}

}  // namespace

// The input is a document whose fields are commands. They run in order on an empty store, which must stay valid.
void fuzz(std::string_view input) {
  static std::optional<query::Instance> instance;
  static int runs = 0;
  // Now and then afresh, because each run leaves erased keys for the later ones to walk over.
  if (runs++ % 30 == 0) instance.emplace("/tmp", query::InstanceOptions{.engine = {.medium = storage::Medium::Memory}});
  for (const auto [position, command] : bson::validate(input)) {
    if (command.is_document() && !is_left_out(command.as_document().front().name))
      run(*instance, command.as_document());
  }
  try {
    validate_and_drop_all(*instance);
  } catch (const Error& error) {
    require(false, error.what());
  }
}

}  // namespace sheaf::test
