#pragma once

#include "query/exec/modify/statement.h"
#include "query/service/operation.h"

// What the commands that take a batch of writes share.
namespace sheaf::query {

// Reads `let`, `bypassDocumentValidation` and `bypassEmptyTsReplacement`.
WriteContext read_write_options(Operation& operation);

// Throws unless the collection may be written to, and the user may run the statement there. Null stands for an insert.
void authorize_write(Operation& operation, const WriteContext& context, const Namespace& name,
                     const Statement* statement);

// Throws InvalidLength unless there are 1 to max_write_batch.
std::vector<bson::DocumentView> read_batch(Operation& operation, std::string_view field);

// Reads `hint` and `collation`.
void read_search_options(Arguments& fields, Statement& statement);
// Takes `update` as the statement's change, and reads `arrayFilters` and the field that holds its constants.
void read_update_options(Arguments& fields, bson::ValueView update, std::string_view constants_field,
                         Statement& statement);

// Runs the statements of a batch from the first to the last.
class BatchRunner {
 public:
  BatchRunner(Operation& operation, bool ordered) : operation_(operation), ordered_(ordered) {}

  // `run(next)` does one or more statements from `next` on and advances it past them. If it throws, `next` names the
  // statement that failed, and `report(next, error)` follows. An ordered batch and a transaction stop there.
  template <class Run, class Report>
  void run(std::size_t count, Run run, Report report) {
    for (std::size_t next = 0; next < count;) {
      try {
        run(next);
      } catch (const Error& error) {
        if (!is_write_error(error)) throw;
        if (!operation_.failure) operation_.failure = error.code();
        report(next++, shortened(error));
        if (ordered_ || operation_.in_transaction) return;
      }
    }
  }

 private:
  // The others, such as a time limit, end the whole command.
  static bool is_write_error(const Error& error);

  // A batch can fail 100,000 times, and its reply must still fit in a message.
  Error shortened(const Error& error);

  Operation& operation_;
  bool ordered_;
  std::size_t error_bytes_ = 0;
};

}  // namespace sheaf::query
