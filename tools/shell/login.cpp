#include "tools/shell/login.h"

#include <fmt/format.h>
#include <strings.h>
#include <unistd.h>

#include <algorithm>

#include "tools/shell/target.h"
#include "tools/shell/text.h"

namespace sheaf::shell {
namespace {

std::string percent_encoded(std::string_view text) {
  std::string encoded;
  for (const unsigned char byte : text) {
    encoded += std::isalnum(byte) != 0 ? std::string(1, static_cast<char>(byte)) : fmt::format("%{:02X}", byte);
  }
  return encoded;
}

}  // namespace

std::string LoginOptions::applied_to(const std::string& target) {
  const bool wants_tls = uses_tls || !authority_file.empty() || !certificate_key_file.empty();
  if (!is_uri(target) && wants_tls) throw std::runtime_error("TLS is for a server's URI, not for a directory");
  if (!user.empty() && password.empty()) password = ask_for_password();
  if (!is_uri(target)) return target;
  std::string uri = user.empty() ? target : without_login(target);
  const auto add = [&](std::string_view option, const std::string& value) {
    if (!value.empty()) uri = with_option(uri, fmt::format("{}={}", option, percent_encoded(value)));
  };
  if (!user.empty()) {
    uri.insert(uri.find("//") + 2, fmt::format("{}:{}@", percent_encoded(user), percent_encoded(password)));
  }
  add("authSource", database);
  add("tls", wants_tls ? "true" : "");
  add("tlsCAFile", authority_file);
  add("tlsCertificateKeyFile", certificate_key_file);
  return uri;
}

std::string without_login(const std::string& uri) {
  if (!is_uri(uri)) return uri;
  const std::size_t start = uri.find("//") + 2;
  const std::size_t at = uri.rfind('@', uri.find('/', start));
  return at == std::string::npos ? uri : uri.substr(0, start) + uri.substr(at + 1);
}

std::string ask_for_password() {
  const char* typed = ::getpass("Enter password: ");  // NOLINT(concurrency-mt-unsafe): only one thread asks.
  if (typed == nullptr) fail_to("read", "a password");
  return typed;
}

std::string without_passwords(std::string_view target) {
  std::string text(target);
  if (!is_uri(target)) return text;
  const auto hide = [&](std::size_t from, std::size_t to) {
    std::fill(text.begin() + from, text.begin() + std::min(to, text.size()), '*');
  };
  const std::size_t colon = target.find(':', target.find("//"));
  if (const std::size_t at = target.rfind('@'); at != std::string::npos && colon < at) hide(colon + 1, at);

  // The options, such as tlsCertificateKeyFilePassword, whose names libmongoc reads in any case.
  constexpr std::string_view option = "password=";
  for (std::size_t at = 0; at + option.size() < target.size(); ++at) {
    if (strncasecmp(&target[at], option.data(), option.size()) == 0) hide(at + option.size(), target.find('&', at));
  }
  return text;
}

std::vector<std::string> without_passwords(std::vector<std::string> words) {
  bool follows_flag = false;
  for (std::string& word : words) {
    const std::size_t shown = follows_flag && !word.starts_with("--") ? 0
                              : word.starts_with("--password=")       ? word.find('=') + 1
                              : word.starts_with("-p")                ? 2
                                                                      : word.size();
    follows_flag = word == "-p" || word == "--password";
    word = without_passwords(word).replace(shown, std::string::npos, word.size() - shown, '*');
  }
  return words;
}

}  // namespace sheaf::shell
