add_executable(sheaf-load bench/main.cpp)
sheaf_configure_target(sheaf-load)
target_link_libraries(sheaf-load PRIVATE Threads::Threads)

add_subdirectory(examples)
add_subdirectory(shell)
