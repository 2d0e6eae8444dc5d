sheaf_add_layer(sheaf_query)
target_link_libraries(sheaf_query
  PUBLIC sheaf_txn absl::flat_hash_map absl::flat_hash_set
  PRIVATE ${SHEAF_DECIMAL_LIBRARY} absl::strings OpenSSL::Crypto PkgConfig::pcre2 ICU::i18n ICU::uc)
