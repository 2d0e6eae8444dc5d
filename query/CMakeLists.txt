# Each folder is a library that links only the one before it. tools/check-layers holds the includes to the same order.
set(below sheaf_txn)
foreach(layer lang catalog access plan exec service commands)
  sheaf_add_layer(sheaf_query_${layer} ${layer})
  target_link_libraries(sheaf_query_${layer} PUBLIC ${below})
  set(below sheaf_query_${layer})
endforeach()
target_link_libraries(sheaf_query_lang
  PUBLIC absl::flat_hash_map absl::flat_hash_set absl::inlined_vector absl::strings
  PRIVATE Sheaf::bidgcc000 Sheaf::stemmer absl::time PkgConfig::pcre2 ICU::i18n ICU::uc)
# The library has no version number, so its bytes stand for one.
file(MD5 ${SHEAF_stemmer_LIBRARY} stemmer_digest)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${SHEAF_stemmer_LIBRARY})
set_source_files_properties(lang/text/language.cpp PROPERTIES COMPILE_DEFINITIONS SHEAF_STEMMER_DIGEST="${stemmer_digest}")
target_link_libraries(sheaf_query_service PRIVATE OpenSSL::Crypto ICU::uc)
set_source_files_properties(commands/diagnostics/administration.cpp
                            PROPERTIES COMPILE_DEFINITIONS SHEAF_VERSION="${Sheaf_VERSION}")

add_library(sheaf_query INTERFACE)
target_link_libraries(sheaf_query INTERFACE sheaf_query_commands)

find_package(nlohmann_json REQUIRED)
sheaf_add_public_library(sheaf_api sheaf api)
target_link_libraries(sheaf_api PUBLIC Threads::Threads PRIVATE sheaf_query $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
