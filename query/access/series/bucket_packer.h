#pragma once

#include <map>

#include "engine/bson/builder.h"
#include "engine/bson/order.h"
#include "query/catalog/index.h"
#include "query/catalog/series.h"

namespace sheaf::query {

// The least and the greatest that each scalar of some documents has been. MongoDB skips a bucket by these.
class Extremes {
 public:
  // False if a scalar would change its kind, since such extremes would hide values from a comparison.
  bool admits(bson::ValueView value) const;

  void add(bson::ValueView value, const bson::Collator* collator);
  void write(std::string_view name, bool greatest, bson::Builder& out) const;

 private:
  // Keeps the positions of an array in order.
  struct ShorterFirst {
    using is_transparent = void;
    bool operator()(std::string_view left, std::string_view right) const {
      return std::pair(left.size(), left) < std::pair(right.size(), right);
    }
  };

  bson::Type type_ = bson::Type::Missing;
  bson::Value least_;
  bson::Value greatest_;
  std::map<std::string, Extremes, ShorterFirst> members_;
};

// Makes one bucket, in the uncompressed form that every release of MongoDB reads.
class BucketPacker {
 public:
  // The bucket starts with this measurement. It refers to the series and the collator.
  BucketPacker(const Series& series, const bson::Collator* collator, bson::DocumentView first, RecordId record);

  // False if the measurement needs another bucket.
  bool try_add(bson::DocumentView measurement);

  bson::Document finish();

 private:
  struct Column {
    bson::Builder values;
    Extremes extremes;
  };

  bool is_source(std::string_view name) const { return series_.has_sources() && name == series_.meta_field; }
  bson::ValueView source_of(bson::DocumentView measurement) const;
  void add(bson::DocumentView measurement);

  const Series& series_;
  const bson::Collator* collator_;
  RecordId first_record_;
  bson::Value source_;
  std::int64_t start_ms_;
  std::map<std::string, Column, std::less<>> columns_;
  std::size_t count_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace sheaf::query
