find_package(CLI11 REQUIRED)

sheaf_add_layer(sheaf_server)
target_link_libraries(sheaf_server PUBLIC sheaf_query PRIVATE Boost::headers)

add_executable(sheafd main.cpp)
sheaf_configure_target(sheafd)
target_compile_definitions(sheafd PRIVATE SHEAF_VERSION="${Sheaf_VERSION}")
target_link_libraries(sheafd PRIVATE sheaf_server CLI11::CLI11)
