sheaf_add_layer(sheaf_query)
set_source_files_properties(commands/diagnostics/administration.cpp PROPERTIES COMPILE_DEFINITIONS SHEAF_VERSION="${Sheaf_VERSION}")
target_link_libraries(sheaf_query
  PUBLIC sheaf_txn absl::flat_hash_map absl::flat_hash_set
  PRIVATE Sheaf::bidgcc000 absl::strings absl::time OpenSSL::Crypto PkgConfig::pcre2 ICU::i18n ICU::uc)

find_package(nlohmann_json REQUIRED)
sheaf_add_public_library(sheaf_api sheaf api)
target_link_libraries(sheaf_api PUBLIC Threads::Threads PRIVATE sheaf_query $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
