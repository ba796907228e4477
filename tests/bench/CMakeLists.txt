# The C++ side of ./dev bench. Nothing here is part of `all`.
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
set(schema PROTOS bench.proto PROTOC_OUT_DIR ${generated}
           IMPORT_DIRS ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/proto)
protobuf_generate(OUT_VAR messages ${schema})
protobuf_generate(OUT_VAR service ${schema} LANGUAGE grpc GENERATE_EXTENSIONS .grpc.pb.h .grpc.pb.cc
                  PLUGIN protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>)
add_custom_target(bench_schema_sources DEPENDS ${messages} ${service})
add_dependencies(schemas bench_schema_sources)

add_library(bench_common STATIC EXCLUDE_FROM_ALL ${messages} ${service} bare_tcp.cc)
add_dependencies(bench_common schemas)
set_source_files_properties(${messages} ${service} PROPERTIES COMPILE_OPTIONS -w)
target_include_directories(bench_common SYSTEM PUBLIC ${generated})
target_include_directories(bench_common PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(bench_common PUBLIC tilecast_codec gRPC::grpc++)

add_executable(bench-baseline EXCLUDE_FROM_ALL baseline.cc)
target_link_libraries(bench-baseline PRIVATE bench_common tilecast_kernels)

add_executable(bench-timer EXCLUDE_FROM_ALL calls.cc make_pipeline.cc timer.cc)
target_link_libraries(bench-timer PRIVATE bench_common tilecast_client)

add_library(bench-kernels MODULE EXCLUDE_FROM_ALL kernels.cc)
target_link_libraries(bench-kernels PRIVATE tilecast_kernels)

add_library(bench-engine MODULE EXCLUDE_FROM_ALL engine.cc make_pipeline.cc)
target_link_libraries(bench-engine PRIVATE tilecast_local)

set_target_properties(bench-engine bench-kernels PROPERTIES
  PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})

add_custom_target(bench)
add_dependencies(bench bench-baseline bench-timer bench-engine bench-kernels programs)
