find_package(spdlog CONFIG REQUIRED)

add_subdirectory(registry)
add_subdirectory(security)
add_subdirectory(call)
add_subdirectory(grpc)

add_library(tilecast_machine_memory STATIC machine_memory.cc)
target_include_directories(tilecast_machine_memory PUBLIC ${PROJECT_SOURCE_DIR})

add_executable(tilecast-server flag_types.cc flags.cc logging.cc main.cc)
target_compile_definitions(tilecast-server PRIVATE TILECAST_VERSION="${PROJECT_VERSION}")
target_compile_options(tilecast-server PRIVATE -O1)  # Runs once, and CLI11 is slow to optimise.
target_link_libraries(tilecast-server PRIVATE
  tilecast_flags tilecast_grpc tilecast_machine_memory tilecast_transport
  absl::log_globals absl::log_initialize absl::log_sink_registry CLI11::CLI11 spdlog::spdlog)
install(TARGETS tilecast-server)
