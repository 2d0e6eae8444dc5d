sheaf_add_layer(sheaf_txn ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(sheaf_txn PUBLIC sheaf_engine PRIVATE absl::inlined_vector)
