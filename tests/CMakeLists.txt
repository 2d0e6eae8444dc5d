find_package(Boost 1.74 REQUIRED COMPONENTS unit_test_framework)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(sheaf_test_support STATIC ${support_sources})
sheaf_configure_target(sheaf_test_support)
target_compile_definitions(sheaf_test_support PUBLIC BOOST_TEST_DYN_LINK)
target_link_libraries(sheaf_test_support PUBLIC sheaf_query Boost::unit_test_framework)
# Tests are not timed, and Boost.Test's macros compile three times as fast without optimisation.
target_compile_options(sheaf_test_support PUBLIC -O0)

foreach(layer engine txn query server)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${layer}/*.cpp)
  add_executable(${layer}_tests ${sources})
  sheaf_configure_target(${layer}_tests)
  target_link_libraries(${layer}_tests PRIVATE sheaf_${layer} sheaf_test_support)
  add_test(NAME ${layer} COMMAND ${layer}_tests)
endforeach()

# They also start the program itself.
add_dependencies(server_tests sheafd)
target_compile_definitions(server_tests PRIVATE SHEAFD_PATH="$<TARGET_FILE:sheafd>")

add_subdirectory(acceptance)
