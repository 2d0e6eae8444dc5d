#pragma once

#include <string>

#include "query/catalog/catalog.h"

// A subject says what a stored key stands for, in errors, logs and lists of hot spots. It is the bytes of a small BSON
// document: `ns`, then `_id` if it is about a document, then `index` if it is about that document's key in an index
// other than _id's. It holds no other stored value. No bytes at all stand for an unknown subject.
namespace sheaf::query {

std::string subject_of(const Collection& collection, bson::ValueView id = {}, const Index* index = nullptr);

// Fills in the subject of a conflict that was found with only its key at hand.
void identify(txn::Conflict& conflict, Catalog& catalog);

inline bson::DocumentView fields_of(std::string_view subject) {
  return subject.empty() ? bson::DocumentView() : bson::DocumentView(subject.data());
}

// The error as a client gets it, with the subject in the message and as `errInfo`.
// `own_part`, unless it is empty, says what of the caller's own the transaction lost to.
Error explain_conflict(const txn::Conflict& conflict, std::string_view own_part = {});

}  // namespace sheaf::query
