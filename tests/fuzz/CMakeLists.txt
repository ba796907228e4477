# libFuzzer comes with Clang, so only `./dev fuzz` links these.
add_library(tilecast_fuzzing OBJECT EXCLUDE_FROM_ALL fuzzing.cc)
target_link_libraries(tilecast_fuzzing PUBLIC tilecast_call tilecast_test_cases absl::log_globals)

add_executable(write_seeds EXCLUDE_FROM_ALL write_seeds.cc)
target_link_libraries(write_seeds PRIVATE tilecast_test_cases)
add_custom_target(fuzzers DEPENDS write_seeds)

foreach(target request spec tensor upload)
  add_executable(${target}_fuzzer EXCLUDE_FROM_ALL ${target}_fuzzer.cc)
  target_link_libraries(${target}_fuzzer PRIVATE tilecast_fuzzing)
  target_link_options(${target}_fuzzer PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers ${target}_fuzzer)
endforeach()
