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
class LineEditor {
 public:
  struct Completion {
    std::string insertion;             // The text that all the choices continue with.
    std::vector<std::string> choices;  // The choices are listed if there is nothing to insert.
  };
  using Completer = std::function<Completion(const std::string& before_cursor)>;

  LineEditor(StandardInput& input, Completer complete);
  LineEditor(const LineEditor&) = delete;
  LineEditor& operator=(const LineEditor&) = delete;
  ~LineEditor();

  // Reads a line. Returns nothing after Ctrl-D or Ctrl-C.
  std::optional<std::string> read_line(std::string prompt);

  // Both add a statement to what the arrow keys recall: remember() for this run, and save() for later ones.
  void remember(const std::string& statement);
  void save(const std::string& statement) const;

 private:
  static LineEditor& of(editline* line);
  int read_character(wchar_t& character);
  unsigned char complete();
  void list(const std::vector<std::string>& choices) const;

  StandardInput& input_;
  Completer complete_;
  std::string prompt_;
  std::filesystem::path history_file_;  // Empty if the user has no home.
  struct history* history_;
  editline* line_;
};

}  // namespace sheaf::shell
