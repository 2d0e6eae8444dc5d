#pragma once

#include "query/api/session_state.h"

namespace sheaf::detail {

// A cursor in the store, with the batch that has been fetched. Destroying this object closes the cursor.
class CursorState {
 public:
  // Where the cursor's further batches come from.
  struct Source {
    std::shared_ptr<Backend> backend;
    std::shared_ptr<SessionState> session;  // Null if the cursor has no session.
    std::uint64_t serial = 0;
    std::uint32_t server = 0;
    std::int64_t batch_size = 0;
  };

  static Cursor wrap(std::unique_ptr<CursorState> state) { return Cursor(std::move(state)); }

  CursorState(Source source, const Document& reply);
  CursorState(const CursorState&) = delete;
  CursorState& operator=(const CursorState&) = delete;
  ~CursorState();

  bool has_buffered() const { return next_ != batch_.end(); }
  bool is_open() const { return id_ != 0; }

  Document take_buffered();
  // Fetches the next batch. The cursor must be open. `await_ms` applies to a cursor that waits for data.
  void fetch(std::int32_t await_ms = 0);

  Value post_batch_resume_token() const { return cursor_["postBatchResumeToken"]; }

 private:
  BackendCommand new_command() const;
  Document run(BackendCommand& command) const;
  void take_batch(const Document& reply, std::string_view field);

  Source source_;
  std::string database_;
  std::string collection_;
  Value cursor_ = Value::missing();  // The `cursor` field of the latest reply.
  std::int64_t id_ = 0;
  Array batch_;
  Iterator<Value> next_;
};

}  // namespace sheaf::detail
