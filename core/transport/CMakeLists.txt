find_package(OpenSSL REQUIRED)

tilecast_library(transport
  SOURCES client_loop.cc connect.cc endpoint.cc engine.cc grpc_status.cc
          lingering_close.cc listen.cc listen_address.cc
          loopback.cc loops.cc pem.cc
  LIBRARIES tilecast_codec gRPC::grpc++ absl::log absl::synchronization)
target_link_libraries(tilecast_transport
  PRIVATE OpenSSL::SSL $<BUILD_LOCAL_INTERFACE:tilecast_boost>)
