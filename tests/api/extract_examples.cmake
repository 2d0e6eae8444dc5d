# Writes OUTPUT, in which each C++ example in PAGES is a test case that has a new `client` and an empty working directory.
# A comment on the line before an example changes that:
#   <!-- declarations -->  it stands outside any function
#   <!-- not run -->       it is only compiled, as it names a server or a port
cmake_minimum_required(VERSION 3.25)
set(includes "")
set(cases "")
foreach(page IN LISTS PAGES)
  file(READ ${page} rest)
  cmake_path(GET page STEM name)
  string(MAKE_C_IDENTIFIER ${name} name)
  set(number 0)
  while(rest MATCHES "(<!-- ([a-z ]+) -->\n)?```cpp\n(([^`]|`[^`])*)```(.*)")
    set(mark "${CMAKE_MATCH_2}")
    set(code "${CMAKE_MATCH_3}")
    set(rest "${CMAKE_MATCH_5}")
    math(EXPR number "${number} + 1")
    string(REGEX MATCHALL "#include <[^>]+>" wanted "${code}")
    list(APPEND includes ${wanted})
    string(REGEX REPLACE "#include <[^>]+>" "" code "${code}")
    if(mark STREQUAL "declarations")
      string(APPEND cases "${code}\n")
    elseif(mark STREQUAL "not run")
      string(APPEND cases "struct ${name}_${number} : sheaf::test::ExampleFixture { void run() {\n${code}}};\n")
    else()
      string(APPEND cases "BOOST_AUTO_TEST_CASE(${name}_${number}) {\n${code}}\n")
    endif()
  endwhile()
endforeach()
list(REMOVE_DUPLICATES includes)
list(JOIN includes "\n" includes)
# One example shows the mistake of an empty catch, and one is C.
set(excused "(bugprone-empty-catch,modernize-use-nullptr)")
set(cases "// NOLINTBEGIN${excused}\n${cases}// NOLINTEND${excused}\n")
file(WRITE ${OUTPUT}
  "${includes}\n#include \"tests/api/example_fixture.h\"\n"
  "BOOST_FIXTURE_TEST_SUITE(docs, sheaf::test::ExampleFixture)\n${cases}BOOST_AUTO_TEST_SUITE_END()\n")
