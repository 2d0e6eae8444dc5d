#include "query/service/auth/user.h"

#include <fmt/format.h>

#include <algorithm>
#include "engine/base/fail.h"
#include "query/lang/common/arguments.h"
#include "query/service/auth/built_in_roles.h"
#include "txn/key_space.h"

namespace sheaf::query {
namespace {

txn::Scan scan_users(txn::Transaction& transaction, std::string_view database) {
  const std::string prefix = database.empty() ? txn::make_key(txn::KeySpace::User) : User::key_of(database, "");
  return transaction.scan(storage::KeyRange::with_prefix(prefix));
}

}  // namespace

std::string User::key_of(std::string_view database, std::string_view name) {
  return fmt::format("{}{}.{}", txn::make_key(txn::KeySpace::User), database, name);
}

User User::parse(bson::DocumentView stored) {
  // A field that this release does not know may restrict the user.
  Arguments fields(stored, "a stored user, which a newer Sheaf may have written");
  fields.ignore({"_id", "userId", "user", "db", "credentials", "customData", "roles", "mechanisms", "number"});
  fields.finish(ErrorCode::UnsupportedFormat);

  User user{.database = std::string(stored["db"].as_string()),
            .name = std::string(stored["user"].as_string()),
            .number = static_cast<std::uint64_t>(stored["number"].as_int64()),
            .uuid = load<bson::Uuid>(stored["userId"].as_binary().bytes.data()),
            .roles = RoleName::parse_all(stored["roles"].as_array(), {})};
  for (const auto [name, keys] : stored["credentials"].as_document()) {
    const std::optional<Mechanism> mechanism = find_mechanism(name);
    if (!mechanism)
      fail(ErrorCode::UnsupportedFormat, "a stored user has the mechanism {}, which a newer Sheaf may have written",
           name);
    user.credentials.emplace(*mechanism, Credentials::from_bson(*mechanism, keys.as_document()));
  }
  if (const bson::ValueView custom = stored["customData"]; custom.is_document()) {
    user.custom_data = bson::Document::copy_of(custom.as_document());
  }
  return user;
}

std::optional<User> User::find(txn::Transaction& transaction, std::string_view database, std::string_view name) {
  const SharedBytes stored = transaction.get(key_of(database, name));
  return stored ? std::optional(parse(bson::Document(stored))) : std::nullopt;
}

std::vector<User> User::list(txn::Transaction& transaction, std::string_view database) {
  std::vector<User> users;
  for (txn::Scan scan = scan_users(transaction, database); scan.next();) {
    users.push_back(parse(bson::DocumentView(scan.value().data())));
  }
  return users;
}

bool User::any_exists(txn::Transaction& transaction) { return scan_users(transaction, {}).next(); }

void User::store(txn::Transaction& transaction) const {
  if (credentials.contains(Mechanism::ScramSha1) || !std::ranges::all_of(roles, is_original_role)) {
    transaction.require_format(storage::Format::Administration);
  }
  bson::Builder stored;
  stored.add_fields(describe(true, true)).add("number", static_cast<std::int64_t>(number));
  transaction.write_racing(key_of(database, name), stored.finish().shared_bytes());
}

void User::erase(txn::Transaction& transaction) const { transaction.write_racing(key_of(database, name), nullptr); }

bson::Document User::describe(bool with_credentials, bool with_custom_data) const {
  bson::Builder out;
  out.add("_id", fmt::format("{}.{}", database, name)).add("userId", bson::uuid_value(uuid));
  out.add("user", name).add("db", database);
  if (with_credentials) {
    out.open_document("credentials");
    for (const auto& [mechanism, keys] : credentials) {
      keys.add_fields(out.open_document(name_of(mechanism)));
      out.close();
    }
    out.close();
  }
  if (with_custom_data && custom_data) out.add("customData", *custom_data);
  RoleName::push_all(roles, out.open_array("roles"));
  out.close().open_array("mechanisms");
  for (const auto& [mechanism, keys] : credentials) out.push(name_of(mechanism));
  return out.close().finish();
}

}  // namespace sheaf::query
