#pragma once

#include "query/plan/lower/pipeline.h"
#include "query/service/auth/rights.h"

namespace sheaf::query {

// Lowers a pipeline with the rights of whoever sent it.
class GuardedHost : public PipelineHost {
 public:
  explicit GuardedHost(Rights& rights, bool bypasses_validation = false)
      : rights_(rights), bypasses_validation_(bypasses_validation) {}

  void require(Access access, const Namespace& name) final;
  bool bypasses_validation() const final { return bypasses_validation_; }

 private:
  Rights& rights_;
  bool bypasses_validation_;
};

}  // namespace sheaf::query
