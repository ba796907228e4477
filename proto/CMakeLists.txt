set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
add_custom_target(schemas)  # Generates the C++ without compiling it.

# Compiles schemas into the library `target`: their messages, or with GRPC their services.
function(tilecast_schema_library target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "GRPC" "" "PROTOS")
  if(arg_GRPC)
    set(language LANGUAGE grpc GENERATE_EXTENSIONS .grpc.pb.h .grpc.pb.cc
                 PLUGIN protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>)
  endif()
  protobuf_generate(OUT_VAR sources PROTOS ${arg_PROTOS} PROTOC_OUT_DIR ${generated}
                    IMPORT_DIRS ${CMAKE_CURRENT_SOURCE_DIR} ${language})
  add_custom_target(${target}_sources DEPENDS ${sources})
  add_dependencies(schemas ${target}_sources)
  add_library(${target} STATIC ${sources})
  add_dependencies(${target} schemas)
  target_include_directories(${target} SYSTEM PUBLIC $<BUILD_INTERFACE:${generated}>)
  target_compile_options(${target} PRIVATE -w)
  set_target_properties(${target} PROPERTIES UNITY_BUILD OFF)  # Generated names would clash.
  target_link_libraries(${target} PUBLIC protobuf::libprotobuf)
endfunction()

set(services tilecast/v1/spec_service.proto tilecast/v1/tensor_service.proto)
tilecast_schema_library(tilecast_messages PROTOS
  ${services}
  tensorflow/core/framework/tensor.proto
  tensorflow/core/framework/tensor_shape.proto
  tensorflow/core/framework/types.proto
  tensorflow/core/protobuf/struct.proto
  tilecast/wire/status_details.proto)
tilecast_schema_library(tilecast_services GRPC PROTOS ${services})
target_link_libraries(tilecast_services PUBLIC tilecast_messages gRPC::grpc++)

# Apart, so that a program that has its own copy of the health schema need not link ours.
tilecast_schema_library(tilecast_health PROTOS grpc/health/v1/health.proto)

tilecast_schema_library(tilecast_reflection PROTOS grpc/reflection/v1/reflection.proto)
