sheaf_add_layer(sheaf_txn)
target_link_libraries(sheaf_txn PUBLIC sheaf_engine PRIVATE absl::flat_hash_map absl::node_hash_map)
