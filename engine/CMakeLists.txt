sheaf_add_layer(sheaf_engine)
target_link_libraries(sheaf_engine
  PUBLIC fmt::fmt Threads::Threads
  PRIVATE ${SHEAF_ROCKSDB_LIBRARY} ${SHEAF_DECIMAL_LIBRARY} PkgConfig::bson ICU::i18n ICU::uc)
