// A column is a series of these, up to a zero byte:
// - A whole value, written as a BSON field with no name.
// - A byte from 0x80 to 0xDF, and words of differences from the value before. Its high half gives the scale of doubles,
//   and its low half the number of words less one.
// - A byte from 0xF0 to 0xF2, and a document that stands for the shape of the next values. Each of its scalars starts
//   a stream of the first two kinds. Whichever stream has run out takes the next piece, up to a zero byte.

#include "query/access/series/column.h"

#include <vector>

#include "engine/base/fail.h"
#include "engine/bson/builder.h"
#include "engine/bson/validate.h"
#include "query/access/series/delta_value.h"

namespace sheaf::query {
namespace {

constexpr double scales[] = {0, 1, 10, 100, 10'000, 100'000'000};

enum Control : std::uint8_t {
  End = 0,
  FirstOfWords = 0x80,
  LastOfWords = 0xDF,
  Documents = 0xF0,
  DocumentsWithArrays = 0xF1,
  Arrays = 0xF2
};

// Zeros follow the bytes, so that the size of any value can be asked for before it is known to be whole.
class ColumnBytes {
 public:
  explicit ColumnBytes(std::string_view column)
      : padded_(std::string(column).append(8, '\0')), rest_(padded_.data(), column.size()) {}

  std::uint8_t peek() const { return static_cast<std::uint8_t>(*rest_.data()); }

  std::string_view take(std::size_t size) {
    if (size > rest_.size()) fail(ErrorCode::BadValue, "a bucket's column is cut short");
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  bson::Value take_value(bson::Type type) {
    const bson::Document holder =
        bson::Builder().add({}, bson::ValueView(type, take(bson::value_size(type, rest_.data())))).finish();
    return bson::Value::copy_of(bson::validate(holder.bytes()).front().value);
  }

 private:
  std::string padded_;
  std::string_view rest_;
};

class ValueStream {
 public:
  explicit ValueStream(bson::ValueView first = {}) : current_(bson::Value::copy_of(first)) {}

  bool has_run_out() const { return !differences_.has_next(); }

  bson::ValueView next(ColumnBytes& bytes) {
    if (has_run_out()) {
      const std::uint8_t control = bytes.peek();
      if (control == End) fail(ErrorCode::BadValue, "a bucket's column lacks values");
      if (control < FirstOfWords || control > LastOfWords) {
        bytes.take(2);
        current_ = DeltaValue(bytes.take_value(static_cast<bson::Type>(control)));
        differences_ = {};
        return current_.value();
      }
      bytes.take(1);
      current_.set_scale(scales[(control - FirstOfWords) / 16]);
      differences_.load_words(bytes.take(sizeof(std::uint64_t) * (control % 16 + 1)));
    }
    const std::optional<Unsigned128> difference = differences_.next();
    if (!difference) return {};
    current_.add(*difference);
    return current_.value();
  }

 private:
  DeltaValue current_;
  Simple8bReader differences_;
};

class InterleavedStreams {
 public:
  explicit InterleavedStreams(ColumnBytes& bytes) : bytes_(bytes), control_(bytes.peek()) {
    bytes.take(1);
    shape_ = bytes.take_value(control_ == Arrays ? bson::Type::Array : bson::Type::Document);
    add_streams(shape_);
    if (streams_.empty()) fail(ErrorCode::BadValue, "a bucket's column has a shape with no values");
  }

  void read_all(const std::function<void(bson::ValueView)>& take) {
    while (!streams_[0].has_run_out() || bytes_.peek() != End) {
      next_stream_ = 0;
      take(next_like(shape_));
    }
    bytes_.take(1);
  }

 private:
  bool is_entered(bson::ValueView value) const {
    return value.is_document() || (value.is_array() && control_ != Documents);
  }

  void add_streams(bson::ValueView shape) {
    for (const auto [name, value] : shape.as_document()) {
      if (is_entered(value)) {
        add_streams(value);
      } else {
        streams_.emplace_back(value);
      }
    }
  }

  // Missing if all the scalars in it are.
  bson::Value next_like(bson::ValueView shape) {
    bson::Builder out(shape.type());
    for (const auto [name, value] : shape.as_document()) {
      is_entered(value) ? out.add(name, next_like(value)) : out.add(name, streams_[next_stream_++].next(bytes_));
    }
    const bson::Value made = out.finish_value();
    return made.as_document().empty() && !shape.as_document().empty() ? bson::Value() : made;
  }

  ColumnBytes& bytes_;
  std::uint8_t control_;
  bson::Value shape_;
  std::vector<ValueStream> streams_;
  std::size_t next_stream_ = 0;
};

}  // namespace

void read_column(std::string_view column, const std::function<void(bson::ValueView)>& take) {
  ColumnBytes bytes(column);
  for (ValueStream stream; !stream.has_run_out() || bytes.peek() != End;) {
    if (stream.has_run_out() && bytes.peek() >= Documents && bytes.peek() <= Arrays) {
      InterleavedStreams(bytes).read_all(take);
      stream = ValueStream();
    } else {
      take(stream.next(bytes));
    }
  }
  bytes.take(1);
}

}  // namespace sheaf::query
