add_executable(sheaf-load bench/main.cpp)
sheaf_configure_target(sheaf-load)
target_link_libraries(sheaf-load PRIVATE Threads::Threads)

find_package(SQLite3 REQUIRED)
add_executable(sheaf-embedded-bench bench/embedded.cpp)
sheaf_configure_target(sheaf-embedded-bench)
target_link_libraries(sheaf-embedded-bench PRIVATE Sheaf::sheaf SQLite::SQLite3 fmt::fmt)

add_subdirectory(examples)
add_subdirectory(shell)
