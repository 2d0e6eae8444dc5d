add_subdirectory(examples)

if(SHEAF_BUILD_SHELL)
  add_subdirectory(shell)
endif()

if(SHEAF_BUILD_BENCHMARKS)
  add_executable(sheaf-load bench/main.cpp)
  sheaf_configure_target(sheaf-load)
  target_link_libraries(sheaf-load PRIVATE Threads::Threads)

  find_package(SQLite3 REQUIRED)
  add_executable(sheaf-embedded-bench bench/embedded.cpp)
  sheaf_configure_target(sheaf-embedded-bench)
  target_link_libraries(sheaf-embedded-bench PRIVATE Sheaf::sheaf SQLite::SQLite3 fmt::fmt)

  add_executable(sheaf-mapping-bench bench/mapping.cpp)
  sheaf_configure_target(sheaf-mapping-bench)
  target_link_libraries(sheaf-mapping-bench PRIVATE Sheaf::sheaf fmt::fmt)
endif()
