tilecast_library(tensor
  SOURCES buffer.cc dtype.cc number.cc shape.cc string_storage.cc tensor_reader.cc
          tensor_type.cc
  LIBRARIES tilecast_base tilecast_messages absl::synchronization)
