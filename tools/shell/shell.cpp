#include "tools/shell/shell.h"

#include <unistd.h>

#include <csignal>
#include <future>
#include <utility>

#include "tools/shell/editor.h"
#include "tools/shell/host.h"
#include "tools/shell/text.h"

namespace sheaf::shell {
namespace {

// Feeds the user's code to js/main.js, whose functions it calls by name.
class Shell {
 public:
  // With a prompt, Ctrl-C stops the running statement and not the process, once the target is open.
  Shell(const ShellOptions& options, bool prompts) : options_(options), connections_(interrupt_), input_(interrupt_) {
    if (prompts) {
      interrupt_.listen([this] {
        if (!started_) std::quick_exit(128 + SIGINT);
        connections_.cancel_running();
      });
      engine_.stop_when([this] { return interrupt_.raised(); });
    }
    // Loading the modules takes about as long as opening a store, and calls nothing in connections_.
    auto opening = std::async(std::launch::async, [&] { connections_.open(options.target); });
    define_host(engine_, connections_, interrupt_);
    engine_.start();
    opening.get();
    engine_.call("start", {options.target.location, options.database, options.json, options.command_line});
    started_ = true;
  }
  Shell(const Shell&) = delete;
  Shell& operator=(const Shell&) = delete;
  ~Shell() { interrupt_.stop_listening(); }

  // run_scripts() and run_piped() return whether all went well.
  bool run_scripts() { return run("runScripts", {options_.evaluations, options_.files}); }
  bool run_piped();
  void run_prompt();

  // Waits for the timers that are left, and gives the exit status.
  int finish(bool succeeded) { return static_cast<int>(call<double>("finish", {succeeded})); }

 private:
  template <class Result>
  Result call(const std::string& name, const std::vector<Datum>& arguments = {}) {
    return std::get<Result>(engine_.call(name, arguments));
  }

  bool run(const std::string& name, const std::vector<Datum>& arguments);
  bool add_line(const std::string& line) { return call<bool>("addLine", {line, std::string(input_.ahead())}); }
  LineEditor::Completion complete(const std::string& before_cursor);

  const ShellOptions& options_;
  InterruptSignal interrupt_;
  Connections connections_;
  ScriptEngine engine_;
  StandardInput input_;
  std::atomic<bool> started_ = false;
};

bool Shell::run(const std::string& name, const std::vector<Datum>& arguments) {
  try {
    if (call<bool>(name, arguments) && !interrupt_.raised()) return true;
  } catch (const std::runtime_error&) {
    if (!interrupt_.raised()) throw;
  }
  if (interrupt_.raised()) {
    interrupt_.clear();
    input_.discard();
    engine_.forget_stop();
    engine_.call("interrupted");
  }
  return false;
}

// As in mongosh, piped input is run as if typed: an error does not stop the statements after it.
bool Shell::run_piped() {
  bool succeeded = true;
  bool is_first = true;
  while (const std::optional<std::string> line = input_.read_line()) {
    if (std::exchange(is_first, false)) check_encoding(*line, "standard input");
    if (utf8_prefix_size(*line) < line->size()) throw std::runtime_error("standard input is not UTF-8");
    if (add_line(*line)) succeeded &= run("runStatement", {});
  }
  return run("endInput", {}) && succeeded;
}

void Shell::run_prompt() {
  LineEditor editor(input_, [this](const std::string& before_cursor) { return complete(before_cursor); });
  engine_.call("greet", {options_.quiet});
  for (;;) {
    const std::optional<std::string> line = editor.read_line(call<std::string>("prompt"));
    if (!line) {
      write_all(stdout, "\n", "the terminal");
      if (!interrupt_.raised()) return;
      interrupt_.clear();
      engine_.call("discardStatement");
    } else if (add_line(*line)) {
      if (const auto statement = call<std::string>("statement"); !statement.empty()) {
        editor.remember(statement);
        if (!call<bool>("mayHoldSecret", {statement})) editor.save(statement);
      }
      run("runStatement", {});
    }
  }
}

LineEditor::Completion Shell::complete(const std::string& before_cursor) {
  const auto found = call<std::vector<std::string>>("complete", {before_cursor});
  return {.insertion = found.at(0), .choices = {found.begin() + 1, found.end()}};
}

}  // namespace

int run_shell(const ShellOptions& options) {
  const bool reads_input = options.stay || (options.evaluations.empty() && options.files.empty());
  const bool prompts = reads_input && isatty(STDIN_FILENO) == 1;
  for (const std::string& file : options.files) open_file(file, "r", stdin);  // A missing one must not create a store.
  if (prompts) InterruptSignal::block_signal();
  Shell shell(options, prompts);
  const bool succeeded = shell.run_scripts();
  if (prompts) shell.run_prompt();
  return shell.finish(prompts || (succeeded && (!reads_input || shell.run_piped())));
}

}  // namespace sheaf::shell
