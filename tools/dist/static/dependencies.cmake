# Takes the place of tools/cmake/dependencies.cmake in a static build, because the libraries' own CMake files name
# their shared forms. Each target stands for all the archives, of which the linker takes what is used.
set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)
set(archives ${CMAKE_SYSROOT}/usr/lib/${SHEAF_TRIPLE})
set(SHEAF_stemmer_LIBRARY ${archives}/libstemmer.a)
file(GLOB abseil ${archives}/libabsl_*.a)

set(data ${PROJECT_BINARY_DIR}/bundled)
execute_process(COMMAND ${CMAKE_CURRENT_LIST_DIR}/bundle-data ${CMAKE_SYSROOT} ${SHEAF_TRIPLE} ${data} COMMAND_ERROR_IS_FATAL ANY)
add_library(sheaf_bundled_data OBJECT ${CMAKE_CURRENT_LIST_DIR}/bundled_data.cpp)
target_compile_features(sheaf_bundled_data PRIVATE cxx_std_20)
target_include_directories(sheaf_bundled_data PRIVATE ${Sheaf_SOURCE_DIR})
target_compile_definitions(sheaf_bundled_data PRIVATE SHEAF_BUNDLED_DATA="${data}")
set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/bundled_data.cpp PROPERTIES OBJECT_DEPENDS "${data}/icu.dat;${data}/zones.dat")

add_library(sheaf_archives INTERFACE)
add_dependencies(sheaf_archives sheaf_bundled_data)
target_compile_definitions(sheaf_archives INTERFACE BSON_STATIC FMT_HEADER_ONLY U_STATIC_IMPLEMENTATION YAML_CPP_STATIC_DEFINE)
target_include_directories(sheaf_archives SYSTEM INTERFACE ${CMAKE_SYSROOT}/usr/include/libbson-1.0)
target_link_libraries(sheaf_archives INTERFACE $<TARGET_OBJECTS:sheaf_bundled_data> ${abseil}
  bidgcc000 bson-static-1.0 icui18n icuuc pcre2-8 rocksdb ssl crypto stemmer yaml-cpp bz2 lz4 snappy z zstd)
foreach(target absl::flat_hash_map absl::flat_hash_set absl::inlined_vector absl::strings absl::time fmt::fmt ICU::i18n ICU::uc
               OpenSSL::Crypto OpenSSL::SSL PkgConfig::bson PkgConfig::pcre2 Sheaf::bidgcc000 Sheaf::rocksdb Sheaf::stemmer yaml-cpp::yaml-cpp)
  add_library(${target} ALIAS sheaf_archives)
endforeach()
