# A user's project. install_test.cc copies it out of the tree and builds it there.
cmake_minimum_required(VERSION 4.4)
project(consumer LANGUAGES C CXX)

find_package(tilecast 0.1 REQUIRED)
add_executable(consumer main.cc)
target_link_libraries(consumer PRIVATE tilecast::client)
