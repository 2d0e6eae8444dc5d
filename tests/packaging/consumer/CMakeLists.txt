# A user's project. It fetches Sheaf if it is given SHEAF_GIT_URL, and otherwise finds the installed package.
cmake_minimum_required(VERSION 3.25)
project(Consumer LANGUAGES CXX)

function(get_settings out)
  get_directory_property(options COMPILE_OPTIONS)
  set(${out} "${CMAKE_BUILD_TYPE} ${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_RELEASE} ${CMAKE_CXX_STANDARD} ${options}"
      PARENT_SCOPE)
endfunction()

get_settings(before)
if(SHEAF_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(Sheaf GIT_REPOSITORY ${SHEAF_GIT_URL} GIT_TAG ${SHEAF_GIT_TAG})
  FetchContent_MakeAvailable(Sheaf)
else()
  find_package(Sheaf 0.1 REQUIRED COMPONENTS server remote)
  add_executable(served served.cpp)
  target_link_libraries(served PRIVATE Sheaf::server Sheaf::remote)
endif()
get_settings(after)
if(NOT before STREQUAL after)
  message(FATAL_ERROR "Sheaf changed this project's settings from '${before}' to '${after}'")
endif()

add_executable(embedded embedded.cpp)
target_link_libraries(embedded PRIVATE Sheaf::sheaf)
file(GENERATE OUTPUT inherited_options CONTENT "$<TARGET_PROPERTY:embedded,COMPILE_OPTIONS>")
