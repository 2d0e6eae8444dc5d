find_package(Boost REQUIRED)
find_package(CLI11 REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(ZLIB REQUIRED)
find_library(SHEAF_csv_LIBRARY csv REQUIRED)
pkg_check_modules(javascriptcore REQUIRED IMPORTED_TARGET javascriptcoregtk-4.1)
pkg_check_modules(editline REQUIRED IMPORTED_TARGET libedit)

file(GLOB_RECURSE modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/js js/*.js)
list(TRANSFORM modules PREPEND js/ OUTPUT_VARIABLE module_files)
add_custom_command(OUTPUT modules.cpp
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${CMAKE_CURRENT_SOURCE_DIR}/js "-DMODULES=${modules}" -DOUTPUT=modules.cpp
          -P ${CMAKE_CURRENT_SOURCE_DIR}/embed_modules.cmake
  DEPENDS ${module_files} embed_modules.cmake
  VERBATIM)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(sheaf ${sources} modules.cpp)
sheaf_configure_target(sheaf)
target_compile_definitions(sheaf PRIVATE SHEAF_VERSION="${Sheaf_VERSION}")
target_link_libraries(sheaf PRIVATE Sheaf::server Sheaf::remote Boost::headers CLI11::CLI11 ZLIB::ZLIB ${SHEAF_csv_LIBRARY}
  absl::strings fmt::fmt ICU::uc OpenSSL::Crypto PkgConfig::javascriptcore PkgConfig::editline)
