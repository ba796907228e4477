add_executable(tilecast
  arguments.cc
  bench.cc
  file_format.cc
  flag_values.cc
  input.cc
  input_file.cc
  json.cc
  main.cc
  npy_header.cc
  npy_input.cc
  npy_output.cc
  op_flags.cc
  output.cc
  output_file.cc
  printer.cc
  progress.cc
  proto_input.cc
  proto_output.cc
  spec_commands.cc
  table.cc
  tensor_commands.cc)
target_include_directories(tilecast PRIVATE ${CMAKE_CURRENT_SOURCE_DIR}/..)
target_link_libraries(tilecast PRIVATE tilecast::client tilecast_flags tilecast_local absl::log_globals)
# The hot paths are in the library, so this target favors build time over speed.
target_compile_options(tilecast PRIVATE -O1)
set_target_properties(tilecast PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
set_source_files_properties(arguments.cc PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON
  COMPILE_OPTIONS -O0
  COMPILE_DEFINITIONS TILECAST_VERSION="${PROJECT_VERSION}")
install(TARGETS tilecast)
