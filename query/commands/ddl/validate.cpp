#include "query/service/repair/validate.h"

#include "engine/base/fail.h"
#include "query/commands/ddl/commands.h"
#include "query/service/operation.h"

namespace sheaf::query {

void run_validate(Operation& operation, bson::Builder& reply) {
  const Namespace name = operation.target();
  Arguments& arguments = operation.arguments;
  const bool is_full = arguments.any("full").is_truthy();
  if (arguments.truth("repair").value_or(false)) {
    fail(ErrorCode::NotImplemented, "Sheaf does not support the option repair: use `sheaf salvage`");
  }
  // Validation never blocks, and checks everything.
  arguments.ignore({"background", "checkBSONConformance", "metadata", "scandata"});
  arguments.finish();
  const auto reader = operation.reader();
  const CollectionPtr collection = operation.instance.catalog.require(*reader, name);
  collection->require_not_view();

  Validation found = validate(*reader, *collection, operation.interrupt);
  try {
    if (is_full) operation.instance.engine.store().verify_checksums(reader->snapshot()->stored);
  } catch (const Error& error) {
    found.errors.emplace_back(error.what());
  }

  const auto count = bson::Value::narrowest;
  reply.add("ns", name.full_name()).add("uuid", bson::uuid_value(collection->uuid));
  reply.add("nInvalidDocuments", count(found.invalid_documents));
  reply.add("nNonCompliantDocuments", count(found.noncompliant_documents)).add("nrecords", count(found.documents));
  reply.add("nIndexes", count(std::ssize(collection->indexes))).open_document("keysPerIndex");
  for (std::size_t at = 0; at < collection->indexes.size(); ++at) {
    reply.add(collection->indexes[at].spec().name, count(found.keys_per_index[at]));
  }
  reply.close().add("valid", found.errors.empty()).add("repaired", false).open_array("warnings");
  if (found.noncompliant_documents > 0) reply.push("some documents do not pass the collection's validator");
  if (found.documents_with_invalid_text > 0)
    reply.push(fmt::format("text that is not UTF-8 is in {} of the documents, first in {}",
                           found.documents_with_invalid_text, found.first_invalid_text));
  for (const Index& index : collection->indexes) {
    if (index.spec().is_outdated)
      reply.push(fmt::format("the index {} is of another build, and was only read", index.spec().name));
  }
  reply.close().open_array("errors");
  for (const std::string& error : found.errors) reply.push(error);
  reply.close();
  if (found.documents_with_invalid_text > 0)
    reply.add("nInvalidTextDocuments", count(found.documents_with_invalid_text));
}

}  // namespace sheaf::query
