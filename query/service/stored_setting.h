#pragma once

#include <optional>

#include "engine/bson/value.h"
#include "txn/transaction.h"

// Documents that configure the whole store, and last across restarts.
namespace sheaf::query {

inline constexpr std::string_view default_concerns_setting = "defaultConcerns";
inline constexpr std::string_view replica_set_setting = "replicaSet";

std::optional<bson::Document> read_setting(txn::Transaction& transaction, std::string_view name);
void write_setting(txn::Transaction& transaction, std::string_view name, const bson::Document& value);

}  // namespace sheaf::query
