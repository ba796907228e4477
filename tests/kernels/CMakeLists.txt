tilecast_test(kernel_tests
  SOURCES arithmetic_test.cc bounds_test.cc cast_test.cc clip_test.cc number_test.cc samples.cc 
          strided_copy_test.cc
  LIBRARIES tilecast_test_model)
