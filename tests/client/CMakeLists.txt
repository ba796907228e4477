tilecast_test(library_test
  SOURCES connection_test.cc faulty_server_test.cc library_test.cc loop_test.cc stacking_test.cc
  LIBRARIES tilecast::client)
add_dependencies(library_test tilecast-server)

configure_file(consumer_cache.cmake.in consumer_cache.cmake @ONLY)
tilecast_test(cli_test
  SOURCES cli_arguments_test.cc cli_commands_test.cc cli_files_test.cc cli_literal_test.cc
          cli_local_test.cc cli_ops_test.cc cli_security_test.cc cli_specs_test.cc
          install_test.cc)
add_dependencies(cli_test tilecast tilecast-server)
target_compile_definitions(cli_test PRIVATE
  CMAKE_PATH="${CMAKE_COMMAND}"
  TILECAST_BUILD_PATH="${PROJECT_BINARY_DIR}"
  TILECAST_CLI_PATH="$<TARGET_FILE:tilecast>"
  TILECAST_CONSUMER_CACHE_PATH="${CMAKE_CURRENT_BINARY_DIR}/consumer_cache.cmake"
  TILECAST_CONSUMER_PATH="${CMAKE_CURRENT_SOURCE_DIR}/consumer")

# Never built here. It tells clang-tidy how the outside project's file is compiled.
add_library(consumer_for_lint OBJECT EXCLUDE_FROM_ALL consumer/main.cc)
target_link_libraries(consumer_for_lint PRIVATE tilecast::client)
