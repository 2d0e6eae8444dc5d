#pragma once

#include <string>
#include <vector>

// Logins and TLS settings reach the library in the URI. The functions here put them there, and keep passwords from
// being shown.
namespace sheaf::shell {

struct LoginOptions {
  // Returns the URI with whichever of these options are set. Asks for the password of a user who has none. A directory
  // comes back as it is, and takes no TLS.
  std::string applied_to(const std::string& target);

  std::string user;
  std::string password;
  std::string database;  // The database that the user belongs to.
  bool uses_tls = false;
  std::string authority_file;
  std::string certificate_key_file;
};

std::string without_login(const std::string& uri);

// Reads a line from the terminal without showing it, or from standard input if there is no terminal.
std::string ask_for_password();

// Both return the same text with a star for each byte of a password: in a URI, or in a command line's words.
std::string without_passwords(std::string_view target);
std::vector<std::string> without_passwords(std::vector<std::string> words);

}  // namespace sheaf::shell
