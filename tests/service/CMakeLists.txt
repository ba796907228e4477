tilecast_test(service_tests
  SOURCES health_test.cc slow_reader_test.cc throttling_proxy.cc
          lifecycle_test.cc limits_test.cc monitoring_test.cc
          sockets_test.cc streams_test.cc transform_test.cc
  LIBRARIES tilecast_boost tilecast_test_stubs)
add_dependencies(service_tests tilecast tilecast-server)

tilecast_test(administration_tests
  SOURCES flags_test.cc logging_test.cc postgres_test.cc replicas_test.cc security_test.cc
          specs_test.cc
  LIBRARIES tilecast_test_stubs)
add_dependencies(administration_tests tilecast-server)
