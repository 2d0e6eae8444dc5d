#pragma once

#include <boost/test/unit_test.hpp>
#include <filesystem>
#include <iostream>

#include "sheaf/sheaf.h"
#include "tests/support/temporary_directory.h"

// The examples state their results with assert, so this header comes last.
#undef assert
#define assert(condition) BOOST_CHECK(condition)

namespace sheaf::test {

// What the documentation's examples take for granted.
struct ExampleFixture {
  struct SoldOut {};

  ExampleFixture() { std::filesystem::current_path(directory.path()); }
  ~ExampleFixture() {
    std::error_code ignored;
    std::filesystem::current_path(before, ignored);
  }

  std::filesystem::path before = std::filesystem::current_path();
  TemporaryDirectory directory;
  Client client = open_in_memory();
};

}  // namespace sheaf::test
