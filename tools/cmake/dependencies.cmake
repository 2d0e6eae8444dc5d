# What the libraries link with. They are static, so the installed package reads this file too.
find_package(absl REQUIRED)
find_package(fmt REQUIRED)
find_package(ICU REQUIRED COMPONENTS i18n uc)
find_package(OpenSSL REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_search_module(bson REQUIRED IMPORTED_TARGET libbson-1.0 bson2)
set(SHEAF_bson_PACKAGE ${bson_MODULE_NAME})
pkg_check_modules(pcre2 REQUIRED IMPORTED_TARGET libpcre2-8)
pkg_search_module(mongoc IMPORTED_TARGET libmongoc-1.0 mongoc2)  # Only for Sheaf::remote.

# The stemmers are linked statically, because a text index records which ones it was built with.
find_library(SHEAF_stemmer_LIBRARY libstemmer.a REQUIRED)
foreach(sheaf_library rocksdb bidgcc000 stemmer)
  find_library(SHEAF_${sheaf_library}_LIBRARY ${sheaf_library} REQUIRED)
  if(NOT TARGET Sheaf::${sheaf_library})
    add_library(Sheaf::${sheaf_library} UNKNOWN IMPORTED)
    set_target_properties(Sheaf::${sheaf_library} PROPERTIES IMPORTED_LOCATION ${SHEAF_${sheaf_library}_LIBRARY})
  endif()
endforeach()
find_path(SHEAF_rocksdb_INCLUDE_DIR rocksdb/db.h REQUIRED)
set_target_properties(Sheaf::rocksdb PROPERTIES INTERFACE_INCLUDE_DIRECTORIES ${SHEAF_rocksdb_INCLUDE_DIR})
