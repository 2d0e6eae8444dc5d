# `cmake --install` and the Debian package that `cpack` makes.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(archives ARCHIVE DESTINATION ${CMAKE_INSTALL_LIBDIR}/sheaf)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Sheaf)

install(DIRECTORY include/sheaf TYPE INCLUDE)
set(headers INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS sheaf_api EXPORT SheafTargets ${archives} ${headers})
install(TARGETS sheaf_engine sheaf_txn sheaf_query_lang sheaf_query_catalog sheaf_query_access sheaf_query_plan
                sheaf_query_exec sheaf_query_service sheaf_query_commands sheaf_query
        EXPORT SheafTargets ${archives})
set(pkg_config_packages sheaf)
if(SHEAF_BUILD_SERVER)
  install(TARGETS sheafd)
  install(TARGETS sheaf_serve sheaf_server sheaf_c EXPORT SheafTargets ${archives} ${headers})
  install(FILES server/daemon/sheafd.service DESTINATION lib/systemd/system)
  list(APPEND pkg_config_packages sheaf-c)
  set(server_flags "-lsheaf_serve -lsheaf_server")
endif()
if(SHEAF_BUILD_REMOTE)
  install(TARGETS sheaf_remote EXPORT SheafRemoteTargets ${archives})
  install(EXPORT SheafRemoteTargets NAMESPACE Sheaf:: DESTINATION ${package_folder})
endif()
if(SHEAF_BUILD_SHELL)
  install(TARGETS sheaf)
endif()
install(EXPORT SheafTargets NAMESPACE Sheaf:: DESTINATION ${package_folder})

# Source that compiles against one version compiles against every later one.
write_basic_package_version_file(SheafConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES tools/cmake/SheafConfig.cmake tools/cmake/dependencies.cmake
              ${PROJECT_BINARY_DIR}/SheafConfigVersion.cmake
        DESTINATION ${package_folder})

# The files for pkg-config find the prefix from their own place, so it can be chosen when installing.
file(RELATIVE_PATH to_prefix /${CMAKE_INSTALL_LIBDIR}/pkgconfig /)
foreach(package IN LISTS pkg_config_packages)
  configure_file(tools/cmake/${package}.pc.in ${package}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${package}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()

# The manual, with the files that it links to.
set(manual ${CMAKE_INSTALL_DATAROOTDIR}/doc/sheaf)
install(FILES README.md DESTINATION ${manual})
install(DIRECTORY docs include DESTINATION ${manual})
install(FILES tools/packages DESTINATION ${manual}/tools)
install(DIRECTORY tools/examples DESTINATION ${manual}/tools)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME sheaf)
set(CPACK_PACKAGE_CONTACT "The Sheaf developers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Embedded document store with MongoDB's semantics")
set(CPACK_PACKAGE_DESCRIPTION "The C++ and C libraries, the server sheafd and the shell sheaf.")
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
