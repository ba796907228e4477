# Fails the build if the shared object MODULE, which holds the whole engine, links gRPC or a database.
cmake_policy(VERSION 4.4)

file(GET_RUNTIME_DEPENDENCIES MODULES "${MODULE}" RESOLVED_DEPENDENCIES_VAR libraries)
list(FILTER libraries INCLUDE REGEX "/lib(grpc|gpr|pq|sqlite)[^/]*$")
if(libraries)
  message(FATAL_ERROR "core/engine must link neither gRPC nor a database, but links ${libraries}")
endif()
