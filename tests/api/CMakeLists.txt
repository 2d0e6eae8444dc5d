file(GLOB pages CONFIGURE_DEPENDS ${Sheaf_SOURCE_DIR}/docs/*.md)
add_custom_command(OUTPUT docs_test.cpp
  COMMAND ${CMAKE_COMMAND} "-DPAGES=${pages}" -DOUTPUT=docs_test.cpp -P ${CMAKE_CURRENT_SOURCE_DIR}/extract_examples.cmake
  DEPENDS ${pages} extract_examples.cmake
  VERBATIM)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(api_tests ${sources} docs_test.cpp)
sheaf_configure_target(api_tests)
target_link_libraries(api_tests PRIVATE Sheaf::server Sheaf::remote sheaf_test_support)

add_test(NAME api_embedded COMMAND api_tests)
add_test(NAME api_remote COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/with_sheafd $<TARGET_FILE:sheafd> $<TARGET_FILE:api_tests>)
add_test(NAME api_attached COMMAND api_tests)
set_tests_properties(api_attached PROPERTIES ENVIRONMENT SHEAF_TEST_ATTACHED=1)

# Python cannot load a library that needs a sanitizer's runtime.
if(NOT CMAKE_BUILD_TYPE STREQUAL "Sanitized")
  add_test(NAME api_c COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/c_api_test.py $<TARGET_FILE:sheaf_c>)
endif()

add_test(NAME api_dangling_view COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only -I${Sheaf_SOURCE_DIR}/include
                                        ${CMAKE_CURRENT_SOURCE_DIR}/warned/dangling_view.cpp)
set_tests_properties(api_dangling_view PROPERTIES PASS_REGULAR_EXPRESSION "warning: .*this view dangles")
