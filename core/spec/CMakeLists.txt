tilecast_library(spec
  SOURCES catalog_snapshot.cc spec.cc spec_bounds.cc spec_loader.cc
  LIBRARIES tilecast_codec tilecast_kernels absl::hash)
