# Inside another project, a part is left out if what it needs is not installed.
if(PROJECT_IS_TOP_LEVEL)
  set(need REQUIRED)
  pkg_check_modules(mongoc REQUIRED libmongoc-1.0)
else()
  set(need QUIET)
endif()
find_package(Boost 1.74 ${need})
find_package(CLI11 ${need})
find_package(yaml-cpp ${need})

if(mongoc_FOUND)
  sheaf_add_public_library(sheaf_remote remote remote)
  target_link_libraries(sheaf_remote PUBLIC sheaf_api PRIVATE sheaf_engine PkgConfig::mongoc)
endif()

if(Boost_FOUND)
  sheaf_add_layer(sheaf_server ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(sheaf_server PUBLIC sheaf_query PRIVATE absl::strings OpenSSL::SSL $<BUILD_INTERFACE:Boost::headers>)

  sheaf_add_public_library(sheaf_serve server api)
  target_link_libraries(sheaf_serve PUBLIC sheaf_api PRIVATE sheaf_server absl::strings)

  # The C API is the only shared library. It is never unloaded, since the new-handler that it sets would dangle.
  add_library(sheaf_c SHARED c/c_api.cpp)
  add_library(Sheaf::c ALIAS sheaf_c)
  sheaf_configure_target(sheaf_c)
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/c/exports.map)
  set_target_properties(sheaf_c PROPERTIES EXPORT_NAME c VERSION ${Sheaf_VERSION} SOVERSION 0 LINK_DEPENDS ${exports})
  target_include_directories(sheaf_c INTERFACE $<BUILD_INTERFACE:${Sheaf_SOURCE_DIR}/include>)
  target_link_libraries(sheaf_c PRIVATE sheaf_serve sheaf_engine)
  target_link_options(sheaf_c PRIVATE LINKER:--version-script=${exports},-z,nodelete)
endif()

if(Boost_FOUND AND CLI11_FOUND AND yaml-cpp_FOUND)
  file(GLOB daemon_sources CONFIGURE_DEPENDS daemon/*.cpp)
  add_executable(sheafd ${daemon_sources})
  sheaf_configure_target(sheafd)
  target_compile_definitions(sheafd PRIVATE SHEAF_VERSION="${Sheaf_VERSION}")
  target_link_libraries(sheafd PRIVATE sheaf_server CLI11::CLI11 $<IF:$<TARGET_EXISTS:yaml-cpp::yaml-cpp>,yaml-cpp::yaml-cpp,yaml-cpp>)

  # glibc's malloc scatters a write set over a used heap, which makes loads and mass changes take half as long again.
  find_library(SHEAF_jemalloc_LIBRARY libjemalloc_pic.a)
  if(SHEAF_jemalloc_LIBRARY AND NOT CMAKE_BUILD_TYPE STREQUAL "Sanitized")
    target_compile_definitions(sheafd PRIVATE SHEAF_HAS_JEMALLOC)
    target_link_libraries(sheafd PRIVATE ${SHEAF_jemalloc_LIBRARY} ${CMAKE_DL_LIBS})
  endif()

  # RocksDB is a fifth faster from its archive, without a shared library's indirect calls and thread-local lookups. The
  # libraries keep to the shared one, whose globals are sure to be ready before a user's static Client is opened.
  find_package(RocksDB CONFIG QUIET)
  cmake_path(GET SHEAF_rocksdb_LIBRARY PARENT_PATH rocksdb_folder)
  cmake_path(IS_PREFIX rocksdb_folder "${RocksDB_DIR}" is_same_rocksdb)
  if(TARGET RocksDB::rocksdb AND is_same_rocksdb AND NOT CMAKE_BUILD_TYPE STREQUAL "Sanitized")
    target_link_libraries(sheafd PRIVATE sheaf_query sheaf_txn sheaf_engine RocksDB::rocksdb)
  endif()
endif()
