cmake_minimum_required(VERSION 3.25)
project(Sheaf VERSION 0.1.0 LANGUAGES CXX)

option(SHEAF_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(SHEAF_WARNINGS_AS_ERRORS "Fail the build on a compiler warning" OFF)

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  # -O3 is no faster here, and takes longer to compile.
  string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  find_program(CMAKE_CXX_COMPILER_LAUNCHER ccache)
  if(NOT CMAKE_CXX_COMPILER_LAUNCHER)
    set(CMAKE_CXX_COMPILER_LAUNCHER "")
  endif()
endif()

find_package(absl REQUIRED)
find_package(Boost 1.74 REQUIRED)
find_package(fmt REQUIRED)
find_package(ICU REQUIRED COMPONENTS i18n uc)
find_package(OpenSSL REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(bson REQUIRED IMPORTED_TARGET libbson-1.0)
pkg_check_modules(pcre2 REQUIRED IMPORTED_TARGET libpcre2-8)
find_library(SHEAF_ROCKSDB_LIBRARY rocksdb REQUIRED)
find_library(SHEAF_DECIMAL_LIBRARY bidgcc000 REQUIRED)

# Gives a target the project's language level, include roots and warnings.
function(sheaf_configure_target target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} PUBLIC ${Sheaf_SOURCE_DIR}/include ${Sheaf_SOURCE_DIR})
  # Designated initialisers leave out members on purpose. GCC 12 reports overlaps that cannot happen inside std::string.
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wno-missing-field-initializers
                                           $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF COMPILE_WARNING_AS_ERROR ${SHEAF_WARNINGS_AS_ERRORS})
endfunction()

# Makes a library of every source below the current folder, programs' main.cpp aside.
function(sheaf_add_layer target)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(${target} STATIC ${sources})
  sheaf_configure_target(${target})
endfunction()

add_subdirectory(engine)
add_subdirectory(txn)
add_subdirectory(query)
add_subdirectory(server)
if(PROJECT_IS_TOP_LEVEL)
  add_subdirectory(tools)
endif()

if(SHEAF_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
