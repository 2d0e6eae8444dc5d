#include "server/daemon/config_file.h"

#include <yaml-cpp/yaml.h>
#include <CLI/Formatter.hpp>
#include <algorithm>

#include "engine/base/fail.h"

namespace sheaf::server {
namespace {

struct Setting {
  std::string_view path;
  std::string_view flag;  // Empty if the setting has no effect.
};

constexpr Setting settings[] = {
    {"net.bindIp", "bind_ip"},
    {"net.bindIpAll", "bind_ip_all"},
    {"net.compression.compressors", "networkMessageCompressors"},
    {"net.ipv6", "ipv6"},
    {"net.listenBacklog", "listenBacklog"},
    {"net.maxIncomingConnections", "maxConns"},
    {"net.port", "port"},
    {"net.tls.allowConnectionsWithoutCertificates", "tlsAllowConnectionsWithoutCertificates"},
    {"net.tls.CAFile", "tlsCAFile"},
    {"net.tls.certificateKeyFile", "tlsCertificateKeyFile"},
    {"net.tls.mode", "tlsMode"},
    {"net.unixDomainSocket.enabled"},
    {"net.unixDomainSocket.filePermissions", "filePermissions"},
    {"net.unixDomainSocket.pathPrefix", "unixSocketPrefix"},
    {"net.wireObjectCheck"},
    {"operationProfiling.slowOpSampleRate", "slowOpSampleRate"},
    {"operationProfiling.slowOpThresholdMs", "slowms"},
    {"processManagement.fork", "fork"},
    {"processManagement.pidFilePath", "pidfilepath"},
    {"processManagement.timeZoneInfo", "timeZoneInfo"},
    {"replication.enableMajorityReadConcern"},
    {"replication.oplogSizeMB", "oplogSize"},
    {"replication.replSet", "replSet"},
    {"replication.replSetName", "replSet"},
    {"security.javascriptEnabled"},
    {"security.keyFile", "keyFile"},
    {"storage.dbPath", "dbpath"},
    {"storage.directoryPerDB"},
    {"storage.engine", "storageEngine"},
    {"storage.journal.commitIntervalMs"},
    {"storage.journal.enabled"},
    {"storage.syncPeriodSecs"},
    {"storage.wiredTiger.collectionConfig.blockCompressor"},
    {"storage.wiredTiger.engineConfig.cacheSizeGB", "cacheSizeGB"},
    {"storage.wiredTiger.engineConfig.configString"},
    {"storage.wiredTiger.engineConfig.directoryForIndexes"},
    {"storage.wiredTiger.engineConfig.journalCompressor"},
    {"storage.wiredTiger.engineConfig.zstdCompressionLevel"},
    {"storage.wiredTiger.indexConfig.prefixCompression"},
    {"systemLog.logAppend"},
    {"systemLog.logRotate", "logRotate"},
    {"systemLog.path", "logpath"},
    {"systemLog.quiet", "quiet"},
    {"systemLog.timeStampFormat"},
    {"systemLog.traceAllExceptions"},
};

// A setting that takes one of some words, with the flag and the value that each stands for.
struct Choice {
  std::string_view path;
  std::string_view word;
  std::string_view flag;
  std::string_view value;
};

constexpr Choice choices[] = {
    {"operationProfiling.mode", "off", "profile", "0"},       {"operationProfiling.mode", "slowOp", "profile", "1"},
    {"operationProfiling.mode", "all", "profile", "2"},       {"security.authorization", "enabled", "auth", "true"},
    {"security.authorization", "disabled", "noauth", "true"}, {"systemLog.destination", "file"},
};

using Values = std::vector<std::pair<std::string, std::string>>;  // By dotted path.

// An alias can make a document of any size, or one that holds itself.
void flatten(const YAML::Node& node, const std::string& path, Values& values) {
  constexpr std::size_t max_path_size = 200;
  constexpr std::size_t max_settings = 1000;
  if (path.size() > max_path_size || values.size() > max_settings)
    fail(ErrorCode::BadValue, "the configuration is nested too deeply, or too long");
  if (node.IsMap()) {
    for (const auto& entry : node)
      flatten(entry.second, (path.empty() ? "" : path + '.') + entry.first.as<std::string>(), values);
  } else if (node.IsSequence()) {
    values.emplace_back(path, CLI::detail::join(node.as<std::vector<std::string>>()));
  } else if (node.IsScalar()) {
    if (path.empty()) fail(ErrorCode::BadValue, "the configuration must be YAML, with sections such as `storage:`");
    values.emplace_back(path, node.Scalar());
  }
}

CLI::ConfigItem as_flag(const std::string& path, const std::string& value) {
  if (path == "systemLog.verbosity") return {.name = "verbose", .inputs = {value == "0" ? "false" : "true"}};
  if (path.starts_with("systemLog.component.") && path.ends_with(".verbosity")) return {};
  if (const Setting* found = std::ranges::find(settings, path, &Setting::path); found != std::end(settings))
    return {.name = std::string(found->flag), .inputs = {value}};
  for (const Choice& choice : choices) {
    if (choice.path == path && choice.word == value)
      return {.name = std::string(choice.flag), .inputs = {std::string(choice.value)}};
  }
  const bool is_known = std::ranges::count(choices, path, &Choice::path) > 0;
  fail(ErrorCode::InvalidOptions, "Sheaf does not support the setting {:?}{}", path,
       is_known ? fmt::format(" with the value {:?}", value) : "");
}

}  // namespace

std::vector<CLI::ConfigItem> ConfigFile::from_config(std::istream& input) const {
  constexpr std::string_view parameter_prefix = "setParameter.";
  Values values;
  try {
    flatten(YAML::Load(input), "", values);
  } catch (const YAML::Exception& error) {
    fail(ErrorCode::FailedToParse, "cannot read line {} of the configuration: {}", error.mark.line + 1, error.msg);
  }
  std::vector<CLI::ConfigItem> items;
  for (const auto& [path, value] : values) {
    if (path.starts_with("setParameter.logComponentVerbosity.")) continue;
    if (path.starts_with(parameter_prefix)) {
      parameters_.insert(parameters_.begin(), path.substr(parameter_prefix.size()) + '=' + value);
      continue;
    }
    CLI::ConfigItem item = as_flag(path, value);
    if (item.name.empty() || (value == "false" && app_.get_option("--" + item.name)->get_expected_max() == 0)) continue;
    const auto is_given = [](const CLI::Option* rival) { return rival->count() > 0; };
    if (std::ranges::none_of(app_.get_option("--" + item.name)->get_excludes(), is_given))
      items.push_back(std::move(item));
  }
  return items;
}

}  // namespace sheaf::server
