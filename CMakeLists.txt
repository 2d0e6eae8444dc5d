cmake_minimum_required(VERSION 3.25)
project(Sheaf VERSION 0.1.0 LANGUAGES CXX)

option(SHEAF_BUILD_TESTS "Build the tests, which need the server and Sheaf::remote" ${PROJECT_IS_TOP_LEVEL})
option(SHEAF_BUILD_SERVER "Build sheafd, Sheaf::server and Sheaf::c, which need Boost, CLI11 and yaml-cpp" ON)
option(SHEAF_BUILD_REMOTE "Build Sheaf::remote, which needs libmongoc" ON)
include(CMakeDependentOption)
cmake_dependent_option(SHEAF_BUILD_SHELL "Build the shell, which needs JavaScriptCore, libedit, libcsv and zlib" ON
                       "PROJECT_IS_TOP_LEVEL;SHEAF_BUILD_SERVER;SHEAF_BUILD_REMOTE" OFF)
cmake_dependent_option(SHEAF_BUILD_BENCHMARKS "Build the benchmarks, which need SQLite" ON PROJECT_IS_TOP_LEVEL OFF)
option(SHEAF_WARNINGS_AS_ERRORS "Fail the build on a compiler warning" OFF)
option(SHEAF_ASSERTIONS "Check the invariants of the code as it runs" OFF)
option(SHEAF_JOIN_SOURCES "Compile the sources of each folder as one unit, which reads their headers once" ON)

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

# A toolchain file may find the libraries in its own way. Such a build is not installed.
if(DEFINED SHEAF_DEPENDENCIES)
  include(${SHEAF_DEPENDENCIES})
else()
  include(tools/cmake/dependencies.cmake)
endif()

# Gives a target the project's language level, include roots and warnings.
function(sheaf_configure_target target)
  get_target_property(type ${target} TYPE)
  if(type STREQUAL "SHARED_LIBRARY")
    target_compile_features(${target} PRIVATE cxx_std_20)
  else()
    target_compile_features(${target} PUBLIC cxx_std_20)
  endif()
  # The libraries can be linked into a shared one. Nothing replaces their functions there, so they may still be inlined.
  if(type MATCHES "LIBRARY")
    set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
    target_compile_options(${target} PRIVATE -fno-semantic-interposition)
  endif()
  target_include_directories(${target} PRIVATE ${Sheaf_SOURCE_DIR}/include ${Sheaf_SOURCE_DIR})
  target_compile_definitions(${target} PRIVATE $<$<BOOL:${SHEAF_ASSERTIONS}>:SHEAF_ASSERTIONS>)
  # Designated initialisers leave out members on purpose. GCC 12 reports overlaps that cannot happen inside std::string,
  # and takes a joined source for a header.
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wno-missing-field-initializers
                                           $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict -Wno-subobject-linkage>
                                           $<$<CXX_COMPILER_ID:Clang>:-Wthread-safety>)
  # Text scores and the cells of shapes are stored, so their arithmetic must round alike on every processor.
  target_compile_options(${target} PRIVATE -ffp-contract=off)
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF COMPILE_WARNING_AS_ERROR ${SHEAF_WARNINGS_AS_ERRORS}
                                             UNITY_BUILD ${SHEAF_JOIN_SOURCES} UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${Sheaf_SOURCE_DIR})
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# Makes a library of every source below `folder`, aside from sheafd's own and the public libraries.
function(sheaf_add_layer target folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/(api|c|daemon|remote)/[^/]+\\.cpp$")
  add_library(${target} STATIC ${sources})
  sheaf_configure_target(${target})
endfunction()

# Makes the sources in `folder` the public library Sheaf::NAME. Its users see only include/.
function(sheaf_add_public_library target name folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_library(${target} STATIC ${sources})
  add_library(Sheaf::${name} ALIAS ${target})
  sheaf_configure_target(${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  target_include_directories(${target} INTERFACE $<BUILD_INTERFACE:${Sheaf_SOURCE_DIR}/include>)
endfunction()

# Inside another project, only what that project links with is built.
if(NOT PROJECT_IS_TOP_LEVEL)
  set(on_demand EXCLUDE_FROM_ALL)
endif()
foreach(layer engine txn query server)
  add_subdirectory(${layer} ${on_demand})
endforeach()

if(PROJECT_IS_TOP_LEVEL AND NOT DEFINED SHEAF_DEPENDENCIES)
  add_subdirectory(tools)
  include(tools/cmake/install.cmake)
endif()

if(SHEAF_BUILD_TESTS AND SHEAF_BUILD_SERVER AND SHEAF_BUILD_REMOTE)
  enable_testing()
  add_subdirectory(tests)
endif()
