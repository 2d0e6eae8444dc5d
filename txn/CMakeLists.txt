sheaf_add_layer(sheaf_txn)
target_link_libraries(sheaf_txn PUBLIC sheaf_engine PRIVATE absl::inlined_vector)
