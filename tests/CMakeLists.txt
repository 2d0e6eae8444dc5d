find_package(Boost 1.74 REQUIRED COMPONENTS unit_test_framework)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(sheaf_test_support STATIC ${support_sources})
sheaf_configure_target(sheaf_test_support)
set_source_files_properties(support/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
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
target_link_libraries(server_tests PRIVATE absl::strings OpenSSL::Crypto)
target_compile_definitions(server_tests PRIVATE SHEAFD_PATH="$<TARGET_FILE:sheafd>")

file(GLOB sources CONFIGURE_DEPENDS reliability/*.cpp)
add_executable(reliability_tests ${sources})
sheaf_configure_target(reliability_tests)
target_link_libraries(reliability_tests PRIVATE sheaf_test_support Sheaf::server Sheaf::rocksdb)
target_compile_definitions(reliability_tests PRIVATE SHEAF_STORES="${CMAKE_CURRENT_SOURCE_DIR}/reliability/stores"
                                                     SHEAF_IS_SANITIZED=$<CONFIG:Sanitized>)
add_test(NAME reliability COMMAND reliability_tests)

# A program of its own, because it replaces operator new.
file(GLOB sources CONFIGURE_DEPENDS reliability/allocation/*.cpp)
add_executable(allocation_tests ${sources})
sheaf_configure_target(allocation_tests)
target_link_libraries(allocation_tests PRIVATE sheaf_test_support Sheaf::sheaf)
add_test(NAME allocation COMMAND allocation_tests)
set_tests_properties(reliability allocation PROPERTIES TIMEOUT 1200)

add_subdirectory(acceptance)
add_subdirectory(fuzz)

add_subdirectory(api)
if(SHEAF_BUILD_SHELL)
  add_subdirectory(shell)
  add_test(NAME packaging COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/packaging/run ${PROJECT_BINARY_DIR} prefix deb)
  # Never built. It gives clang-tidy the compile commands for that test's project.
  add_library(consumer OBJECT EXCLUDE_FROM_ALL packaging/consumer/embedded.cpp packaging/consumer/served.cpp)
  sheaf_configure_target(consumer)
  set_target_properties(consumer PROPERTIES UNITY_BUILD OFF)

  get_directory_property(examples DIRECTORY ${Sheaf_SOURCE_DIR}/tools/examples BUILDSYSTEM_TARGETS)
  foreach(example IN LISTS examples)
    add_test(NAME example_${example} COMMAND ${example})
  endforeach()
endif()
