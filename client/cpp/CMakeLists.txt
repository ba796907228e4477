add_library(tilecast_client STATIC
  tilecast/batch.cc
  tilecast/client.cc
  tilecast/health.cc
  tilecast/internal/address.cc
  tilecast/internal/channel.cc
  tilecast/internal/chunker.cc
  tilecast/internal/connection.cc
  tilecast/internal/credentials.cc
  tilecast/internal/event_queue.cc
  tilecast/internal/result_receiver.cc
  tilecast/internal/stacking.cc
  tilecast/internal/tensor_call.cc
  tilecast/internal/token_source.cc
  tilecast/pipeline.cc
  tilecast/sink.cc
  tilecast/source.cc
  tilecast/specs.cc
  tilecast/tensor.cc)
add_library(tilecast::client ALIAS tilecast_client)
set_source_files_properties(tilecast/health.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_features(tilecast_client PUBLIC cxx_std_23)
target_include_directories(tilecast_client PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
target_link_libraries(tilecast_client
  PUBLIC tilecast_codec tilecast_services absl::time
  PRIVATE tilecast_health tilecast_transport absl::random_random)
