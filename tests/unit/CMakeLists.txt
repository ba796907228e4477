find_package(SQLite3 REQUIRED)

tilecast_test(base_tests SOURCES text_test.cc LIBRARIES tilecast_base)

tilecast_test(registry_tests
  SOURCES catalog_snapshot_test.cc registry_failure_test.cc registry_test.cc spec_test.cc
  LIBRARIES tilecast_registry tilecast_test_cases SQLite3::SQLite3)
target_compile_definitions(registry_tests PRIVATE
  TILECAST_TEST_DATA="${PROJECT_SOURCE_DIR}/tests/data")

tilecast_test(unit_tests
  SOURCES memory_test.cc tensor_proto_reader_test.cc
  LIBRARIES tilecast_call tilecast_registry tilecast_machine_memory tilecast_test_cases)

tilecast_test(engine_tests
  SOURCES operand_broadcaster_test.cc ops_test.cc transform_job_test.cc
  LIBRARIES tilecast_test_cases)

tilecast_test(call_tests
  SOURCES call_test.cc endpoint_test.cc grpc_stream_test.cc
  LIBRARIES tilecast_grpc tilecast_test_stubs absl::check)

# The client library must define no symbol that a program's own Boost also defines.
add_test(NAME TransportTest.DefinesNoPublicBoostSymbol
         COMMAND ${CMAKE_NM} --defined-only --extern-only --demangle $<TARGET_FILE:tilecast_transport>)
set_tests_properties(TransportTest.DefinesNoPublicBoostSymbol PROPERTIES
  PASS_REGULAR_EXPRESSION "tilecast_boost::asio::"
  FAIL_REGULAR_EXPRESSION "[^_]boost::; (boost_)?asio_(detail|signal|handler|prefer|query|require)")
