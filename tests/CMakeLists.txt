find_package(GTest CONFIG REQUIRED)
include(GoogleTest)

# Real processes, for tests and benchmarks alike.
add_library(tilecast_test_process STATIC
  support/certificates.cc support/postgres.cc support/process.cc)
target_include_directories(tilecast_test_process PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(tilecast_test_process PRIVATE
  TILECAST_SERVER_PATH="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/tilecast-server")

add_library(tilecast_test_model STATIC support/model.cc)
target_link_libraries(tilecast_test_model PUBLIC tilecast_kernels)

add_library(tilecast_test_cases STATIC
  support/in_process.cc support/outcome.cc support/palette_tensor.cc support/random_case.cc
  support/random_pipeline.cc)
target_link_libraries(tilecast_test_cases PUBLIC
  tilecast_registry tilecast_test_model tilecast_transform_job)

add_library(tilecast_test_stubs STATIC support/stubs.cc)
target_link_libraries(tilecast_test_stubs PUBLIC
  tilecast_health tilecast_services tilecast_test_cases tilecast_transport)

# tilecast_test(name SOURCES ... LIBRARIES ...): a GoogleTest program, built into build/tests/.
function(tilecast_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_compile_options(${name} PRIVATE -O1)  # Tests take far longer to optimise than to run.
  target_link_libraries(${name} PRIVATE
    ${arg_LIBRARIES} tilecast_test_process GTest::gmock GTest::gtest_main)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 300)
endfunction()

add_subdirectory(kernels)
add_subdirectory(unit)
add_subdirectory(service)
add_subdirectory(client)
add_subdirectory(fuzz)
add_subdirectory(soak)
add_subdirectory(bench)
