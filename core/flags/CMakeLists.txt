tilecast_library(flags SOURCES command_line.cc LIBRARIES CLI11::CLI11)
target_compile_options(tilecast_flags PRIVATE -O0)  # Runs once, and CLI11 is slow to optimize.
