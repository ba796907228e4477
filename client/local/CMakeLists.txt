add_library(tilecast_local STATIC local_client.cc)
target_link_libraries(tilecast_local PUBLIC tilecast::client tilecast_engine)
