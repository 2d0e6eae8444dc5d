#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "tools/shell/input.h"

struct editline;
struct history;

namespace sheaf::shell {

// Line editing, history and completion at a terminal. The only user of libedit.
class Editor {
 public:
  struct Completion {
    std::string insertion;             // What all the choices go on with.
    std::vector<std::string> choices;  // Listed if there is nothing to insert.
  };
  using Completer = std::function<Completion(const std::string& before_cursor)>;

  Editor(Input& input, Completer complete);
  Editor(const Editor&) = delete;
  Editor& operator=(const Editor&) = delete;
  ~Editor();

  // Nothing after Ctrl-D or Ctrl-C.
  std::optional<std::string> read_line(std::string prompt);

  // Adds to what the arrow keys recall: for this run, or also for later ones.
  void remember(const std::string& statement);
  void save(const std::string& statement) const;

 private:
  static Editor& of(editline* line);
  int read_character(wchar_t& character);
  unsigned char complete();
  void list(const std::vector<std::string>& choices) const;

  Input& input_;
  Completer complete_;
  std::string prompt_;
  std::filesystem::path history_file_;  // Empty if the user has no home.
  struct history* history_;
  editline* line_;
};

}  // namespace sheaf::shell
