add_executable(shell_tests shell_test.cpp transfer_test.cpp)
sheaf_configure_target(shell_tests)
target_link_libraries(shell_tests PRIVATE sheaf_test_support)
target_compile_definitions(shell_tests PRIVATE SHEAF_FOLDER="$<TARGET_FILE_DIR:sheaf>")
add_dependencies(shell_tests sheaf sheafd)
add_test(NAME shell COMMAND shell_tests)

set(script ${CMAKE_CURRENT_SOURCE_DIR}/api_test.js)
add_test(NAME shell-api COMMAND sheaf :memory: ${script})
add_test(NAME shell-api-uri COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/../acceptance/with-server $<TARGET_FILE:sheafd>
                                    $<TARGET_FILE:sheaf> mongodb://127.0.0.1:{port} ${script})
set_tests_properties(shell shell-api shell-api-uri PROPERTIES TIMEOUT 300)
