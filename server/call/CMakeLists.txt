find_package(prometheus-cpp CONFIG REQUIRED)

# Independent of any protocol, so it must not link gRPC.
add_library(tilecast_call STATIC
  call.cc call_context.cc call_tracker.cc memory_budget.cc metrics.cc parse_memory.cc
  request_reader.cc response_writer.cc stream.cc)
target_link_libraries(tilecast_call
  PUBLIC tilecast_boost tilecast_codec absl::flat_hash_set absl::synchronization
  PRIVATE absl::flat_hash_map absl::node_hash_map prometheus-cpp::pull spdlog::spdlog)
