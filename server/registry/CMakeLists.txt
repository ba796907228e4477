find_package(PostgreSQL REQUIRED)
find_package(SQLite3 REQUIRED)

add_library(tilecast_registry STATIC
  database.cc postgres.cc registry.cc spec_files.cc spec_store.cc sqlite.cc)
target_link_libraries(tilecast_registry
  PUBLIC tilecast_spec absl::synchronization
  PRIVATE absl::crc32c absl::flat_hash_map absl::random_random
          PostgreSQL::PostgreSQL spdlog::spdlog SQLite3::SQLite3)
