find_package(OpenSSL REQUIRED)

add_library(tilecast_security STATIC address.cc security.cc tls_files.cc tokens.cc)
target_include_directories(tilecast_security PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(tilecast_security
  PUBLIC tilecast_transport
  PRIVATE OpenSSL::Crypto spdlog::spdlog)
