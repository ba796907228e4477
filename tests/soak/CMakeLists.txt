add_executable(soak EXCLUDE_FROM_ALL soak.cc)
target_link_libraries(soak PRIVATE tilecast_test_process tilecast_test_stubs)
add_dependencies(soak tilecast-server)
