# Installs the C++ client for find_package(tilecast), as the component "library".
include(CMakePackageConfigHelpers)

block()
  set(package ${CMAKE_INSTALL_LIBDIR}/cmake/tilecast)
  set(headers ${CMAKE_INSTALL_INCLUDEDIR}/tilecast)
  # In a subdirectory, so that they never replace the headers of a TensorFlow in the same prefix.
  set(dependency_headers ${headers}/dependencies)

  foreach(name client base codec tensor messages services health transport)
    set_target_properties(tilecast_${name} PROPERTIES EXPORT_NAME ${name})
    install(TARGETS tilecast_${name} EXPORT tilecastTargets
            ARCHIVE COMPONENT library
            INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR} ${dependency_headers})
  endforeach()

  install(DIRECTORY ${PROJECT_SOURCE_DIR}/client/cpp/tilecast/
          DESTINATION ${headers} COMPONENT library
          FILES_MATCHING PATTERN *.h PATTERN internal EXCLUDE)
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/core/base ${PROJECT_SOURCE_DIR}/core/codec
                    ${PROJECT_SOURCE_DIR}/core/tensor
          DESTINATION ${dependency_headers}/core COMPONENT library FILES_MATCHING PATTERN *.h)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/proto/generated/tensorflow
                    ${PROJECT_BINARY_DIR}/proto/generated/tilecast
          DESTINATION ${dependency_headers} COMPONENT library FILES_MATCHING PATTERN *.h)

  write_basic_package_version_file(tilecastConfigVersion.cmake COMPATIBILITY SameMinorVersion)
  install(EXPORT tilecastTargets NAMESPACE tilecast:: DESTINATION ${package} COMPONENT library)
  install(FILES ${CMAKE_CURRENT_LIST_DIR}/tilecastConfig.cmake
                ${CMAKE_CURRENT_BINARY_DIR}/tilecastConfigVersion.cmake
          DESTINATION ${package} COMPONENT library)
endblock()
