#include "tools/shell/editor.h"

#include <fmt/format.h>
#include <histedit.h>

#include <algorithm>
#include <clocale>
#include <cwchar>

#include "tools/shell/text.h"

namespace sheaf::shell {
namespace {

std::filesystem::path history_file() {
  if (const char* state = secure_getenv("XDG_STATE_HOME"); state != nullptr && *state != '\0') {
    return std::filesystem::path(state) / "sheaf/history";
  }
  const char* home = secure_getenv("HOME");
  return home != nullptr ? std::filesystem::path(home) / ".local/state/sheaf/history" : "";
}

History* load_history(const std::filesystem::path& file) {
  History* entries = history_init();
  HistEvent event;
  history(entries, &event, H_SETSIZE, 1000);
  history(entries, &event, H_SETUNIQUE, 1);
  history(entries, &event, H_LOAD, file.c_str());
  return entries;
}

}  // namespace

LineEditor::LineEditor(StandardInput& input, Completer complete)
    : input_(input), complete_(std::move(complete)), history_file_(history_file()) {
  // The shell reads and writes UTF-8 whatever the user's locale is. Only this thread asks for the locale.
  std::setlocale(LC_CTYPE, "C.UTF-8");  // NOLINT(concurrency-mt-unsafe)
  history_ = load_history(history_file_);
  line_ = el_init("sheaf", stdin, stdout, stderr);
  el_set(line_, EL_CLIENTDATA, this);
  el_set(line_, EL_EDITOR, "emacs");
  el_set(line_, EL_HIST, history, history_);
  el_set(line_, EL_PROMPT, +[](EditLine* line) { return of(line).prompt_.c_str(); });
  el_set(line_, EL_GETCFN, +[](EditLine* line, wchar_t* character) { return of(line).read_character(*character); });
  el_set(line_, EL_ADDFN, "complete", "", +[](EditLine* line, int /*key*/) { return of(line).complete(); });
  constexpr std::pair<const char*, const char*> bindings[] = {{"^I", "complete"},
                                                              {"^R", "em-inc-search-prev"},
                                                              {"^W", "ed-delete-prev-word"},
                                                              {"\\e[3~", "ed-delete-next-char"},
                                                              {"\\e[1;5C", "em-next-word"},
                                                              {"\\e[1;5D", "ed-prev-word"}};
  for (const auto& [key, action] : bindings) el_set(line_, EL_BIND, key, action, nullptr);
  el_source(line_, nullptr);  // The user's ~/.editrc.
}

LineEditor::~LineEditor() {
  el_end(line_);
  history_end(history_);
}

LineEditor& LineEditor::of(EditLine* line) {
  void* editor = nullptr;
  el_get(line, EL_CLIENTDATA, &editor);
  return *static_cast<LineEditor*>(editor);
}

std::optional<std::string> LineEditor::read_line(std::string prompt) {
  prompt_ = std::move(prompt);
  el_resize(line_);
  // The terminal is prepared before the prompt shows. Otherwise it would echo, and cut into lines, a quick answer to
  // the prompt.
  el_set(line_, EL_PREP_TERM, 1);
  int size = 0;
  const char* read = el_gets(line_, &size);
  std::string_view text = read != nullptr ? read : "";
  if (!text.ends_with('\n')) return std::nullopt;
  text.remove_suffix(1);
  return std::string(text);
}

int LineEditor::read_character(wchar_t& character) {
  std::mbstate_t state{};
  while (const std::optional<char> byte = input_.read_byte()) {
    const std::size_t size = std::mbrtowc(&character, &*byte, 1, &state);  // NOLINT(concurrency-mt-unsafe): own state.
    if (size <= 1) return 1;
    if (size == static_cast<std::size_t>(-1)) state = {};
  }
  return -1;
}

unsigned char LineEditor::complete() try {
  const LineInfo& line = *el_line(line_);
  const Completion completion = complete_({line.buffer, line.cursor});
  if (!completion.insertion.empty()) {
    return el_insertstr(line_, completion.insertion.c_str()) == 0 ? CC_REFRESH : CC_ERROR;
  }
  if (completion.choices.size() < 2) return CC_NORM;
  list(completion.choices);
  return CC_REDISPLAY;
} catch (const std::exception&) {
  return CC_ERROR;  // A beep. The same failure gets its message when the line is run.
}

void LineEditor::list(const std::vector<std::string>& choices) const {
  int screen_width = 80;
  el_get(line_, EL_GETTC, "co", &screen_width);
  const std::size_t width = std::ranges::max(choices, {}, &std::string::size).size() + 2;
  const std::size_t columns = std::max<std::size_t>(1, screen_width / width);
  std::string text;
  for (std::size_t at = 0; at < choices.size(); ++at) {
    text += fmt::format("{}{:{}}", at % columns == 0 ? "\n" : "", choices[at], width);
  }
  write_all(stdout, text + '\n', "the terminal");
}

void LineEditor::remember(const std::string& statement) {
  HistEvent event;
  history(history_, &event, H_ENTER, statement.c_str());
}

// The file is read again, so that shells which run side by side keep each other's lines. libedit makes it private.
// Where it cannot be written, the history lasts for this run only.
void LineEditor::save(const std::string& statement) const {
  std::error_code ignored;
  std::filesystem::create_directories(history_file_.parent_path(), ignored);
  History* saved = load_history(history_file_);
  HistEvent event;
  history(saved, &event, H_ENTER, statement.c_str());
  history(saved, &event, H_SAVE, history_file_.c_str());
  history_end(saved);
}

}  // namespace sheaf::shell
