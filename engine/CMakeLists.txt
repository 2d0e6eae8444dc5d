sheaf_add_layer(sheaf_engine ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(sheaf_engine
  PUBLIC fmt::fmt Threads::Threads
  PRIVATE Sheaf::rocksdb Sheaf::bidgcc000 PkgConfig::bson ICU::i18n ICU::uc)
