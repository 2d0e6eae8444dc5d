# `cmake --install` and the Debian package that `cpack` makes.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(archives ARCHIVE DESTINATION ${CMAKE_INSTALL_LIBDIR}/sheaf)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Sheaf)

install(DIRECTORY include/sheaf TYPE INCLUDE)
install(TARGETS sheaf sheafd)
install(TARGETS sheaf_api sheaf_serve EXPORT SheafTargets ${archives} INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS sheaf_engine sheaf_txn sheaf_query_lang sheaf_query_catalog sheaf_query_access sheaf_query_plan
                sheaf_query_exec sheaf_query_service sheaf_query_commands sheaf_query sheaf_server
        EXPORT SheafTargets ${archives})
install(TARGETS sheaf_c EXPORT SheafTargets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS sheaf_remote EXPORT SheafRemoteTargets ${archives})
install(EXPORT SheafTargets NAMESPACE Sheaf:: DESTINATION ${package_folder})
install(EXPORT SheafRemoteTargets NAMESPACE Sheaf:: DESTINATION ${package_folder})

# Source that compiles against one version compiles against every later one.
write_basic_package_version_file(SheafConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES tools/cmake/SheafConfig.cmake tools/cmake/dependencies.cmake
              ${PROJECT_BINARY_DIR}/SheafConfigVersion.cmake
        DESTINATION ${package_folder})

# The files for pkg-config find the prefix from their own place, so it can be chosen when installing.
file(RELATIVE_PATH to_prefix /${CMAKE_INSTALL_LIBDIR}/pkgconfig /)
foreach(package sheaf sheaf-c)
  configure_file(tools/cmake/${package}.pc.in ${package}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${package}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()

install(FILES server/daemon/sheafd.service DESTINATION lib/systemd/system)
install(DIRECTORY docs/ DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/sheaf)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME sheaf)
set(CPACK_PACKAGE_CONTACT "The Sheaf developers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Embedded document store with MongoDB's semantics")
set(CPACK_PACKAGE_DESCRIPTION "The C++ library with its CMake package, the server sheafd and the shell sheaf.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
# The development packages of dependencies.cmake, for programs that link Sheaf, and the time zones.
# dpkg adds the libraries that ours load.
string(JOIN ", " CPACK_DEBIAN_PACKAGE_DEPENDS
  libabsl-dev libbson-dev libfmt-dev libicu-dev libintelrdfpmath-dev libmongoc-dev libpcre2-dev librocksdb-dev
  libssl-dev libstemmer-dev nlohmann-json3-dev pkg-config tzdata)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
