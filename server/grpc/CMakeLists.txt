# The messages' side of a tensor call, without gRPC, so that tests and fuzzers can drive it directly.
add_library(tilecast_transform_job STATIC response_encoder.cc transform_job.cc)
target_link_libraries(tilecast_transform_job PUBLIC tilecast_engine)

add_library(tilecast_grpc STATIC
  batch_handler.cc grpc_stream.cc health_service.cc listener.cc reflection_service.cc server.cc
  service_table.cc spec_refresher.cc spec_service.cc tensor_handlers.cc tensor_service.cc)
target_link_libraries(tilecast_grpc
  PUBLIC tilecast_call tilecast_transform_job tilecast_registry tilecast_security absl::flat_hash_map
         absl::node_hash_map
  PRIVATE tilecast_health tilecast_reflection spdlog::spdlog)
