add_subdirectory(cpp)
add_subdirectory(local)
add_subdirectory(cli)
include(${PROJECT_SOURCE_DIR}/cmake/InstallLibrary.cmake)
