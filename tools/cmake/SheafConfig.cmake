# Defines Sheaf::sheaf, Sheaf::server, Sheaf::c and, where libmongoc is installed, Sheaf::remote.
include(${CMAKE_CURRENT_LIST_DIR}/dependencies.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/SheafTargets.cmake)
if(mongoc_FOUND)
  include(${CMAKE_CURRENT_LIST_DIR}/SheafRemoteTargets.cmake OPTIONAL)
endif()

foreach(sheaf_component IN LISTS Sheaf_FIND_COMPONENTS)
  if(Sheaf_FIND_REQUIRED_${sheaf_component} AND NOT TARGET Sheaf::${sheaf_component})
    set(Sheaf_FOUND FALSE)
    set(Sheaf_NOT_FOUND_MESSAGE
        "There is no Sheaf::${sheaf_component}. The components are sheaf, server, c and remote, which needs libmongoc.")
  endif()
endforeach()
