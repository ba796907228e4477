tilecast_library(base
  SOURCES text.cc
  LIBRARIES absl::cord absl::status_macros absl::statusor absl::str_format)
