# tilecast_library(name SOURCES ... LIBRARIES ...): one directory of core/, as tilecast_NAME.
function(tilecast_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_library(tilecast_${name} STATIC ${arg_SOURCES})
  target_include_directories(tilecast_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  target_link_libraries(tilecast_${name} PUBLIC ${arg_LIBRARIES})
endfunction()

# Each directory depends only on those before it.
add_subdirectory(base)
add_subdirectory(tensor)
add_subdirectory(kernels)
add_subdirectory(codec)
add_subdirectory(spec)
add_subdirectory(engine)
add_subdirectory(transport)
add_subdirectory(flags)
