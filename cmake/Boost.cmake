# The target tilecast_boost: Boost's header-only libraries, with private symbol names.
find_path(BOOST_INCLUDE_DIR boost/asio.hpp REQUIRED)

add_library(tilecast_boost INTERFACE)
target_include_directories(tilecast_boost SYSTEM INTERFACE ${BOOST_INCLUDE_DIR})
# The client is a static library, and a program that links it may use another version of Boost.
target_compile_definitions(tilecast_boost INTERFACE
  boost=tilecast_boost
  BOOST_ASIO_VERSION_NAMESPACE=tilecast  # Renames Asio's symbols outside namespace boost.
  BOOST_NO_USER_CONFIG                   # Its path is a macro, which would be renamed too.
  BOOST_ASIO_NO_DEPRECATED)
