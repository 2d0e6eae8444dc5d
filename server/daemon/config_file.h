#pragma once

#include <CLI/App.hpp>
#include <CLI/Config.hpp>

namespace sheaf::server {

// Reads mongod's YAML as the flags that it stands for. The command line overrides it.
class ConfigFile final : public CLI::ConfigBase {
 public:
  // The section setParameter goes to the front of `parameters`, since the command line may add to it.
  ConfigFile(const CLI::App& app, std::vector<std::string>& parameters) : app_(app), parameters_(parameters) {}

  // Throws for a setting that Sheaf does not have, and names it.
  std::vector<CLI::ConfigItem> from_config(std::istream& input) const override;

 private:
  const CLI::App& app_;
  std::vector<std::string>& parameters_;
};

}  // namespace sheaf::server
