file(GLOB ops CONFIGURE_DEPENDS ops/*.cc)
tilecast_library(engine
  SOURCES ${ops} arithmetic_fusion.cc
          executor.cc fused_loop.cc input_stream.cc operand_broadcaster.cc plan_builder.cc
          planner.cc spec_check.cc split_layout.cc stage_chain.cc violation_collector.cc window.cc
  LIBRARIES tilecast_spec)

# The engine also runs inside clients, so it must not depend on gRPC or a database. Linking all of
# it into a shared object that may leave no symbol undefined fails if its code starts to use one.
# Sanitizers leave their own symbols undefined.
if(NOT TILECAST_SANITIZERS)
  file(GENERATE OUTPUT isolation.cc CONTENT "")
  add_library(tilecast_engine_isolation MODULE ${CMAKE_CURRENT_BINARY_DIR}/isolation.cc)
  target_link_libraries(tilecast_engine_isolation PRIVATE
    $<LINK_LIBRARY:WHOLE_ARCHIVE,tilecast_engine>)
  target_link_options(tilecast_engine_isolation PRIVATE LINKER:--no-undefined)
  add_custom_command(TARGET tilecast_engine_isolation POST_BUILD
    COMMAND ${CMAKE_COMMAND} -DCMAKE_OBJDUMP=${CMAKE_OBJDUMP}
            -DMODULE=$<TARGET_FILE:tilecast_engine_isolation>
            -P ${PROJECT_SOURCE_DIR}/cmake/CheckEngineIsolation.cmake)
endif()
