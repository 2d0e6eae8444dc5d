#pragma once

#include "query/lang/match/filter.h"
#include "tests/support/documents.h"

namespace sheaf::test {

// What compiled code needs around it.
struct Setting {
  Setting() { environment.interrupt = &interrupt; }

  void ignore_case() {
    scope.collator = bson::Collator::parse(document("{locale: 'en', strength: 2}"));
    environment.collator = scope.collator.get();
  }

  query::Filter filter(std::string_view text) { return query::Filter::parse(document(text), scope); }

  Interrupt interrupt;
  query::CompileScope scope;
  query::Environment environment;
};

}  // namespace sheaf::test
