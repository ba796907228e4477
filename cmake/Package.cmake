# The component "package" has both programs, every library that they need except glibc, and the
# manual. docker/build.sh installs it in the image. The tarball also has the component "examples":
# the other files that the manual refers to, at the same paths relative to docs/ as in the checkout.

cmake_path(GET CMAKE_CXX_COMPILER PARENT_PATH environment)
cmake_path(GET environment PARENT_PATH environment)

install(TARGETS tilecast tilecast-server DESTINATION bin COMPONENT package EXCLUDE_FROM_ALL)
install(CODE "
  set(environment [[${environment}]])
  set(built_programs [[$<TARGET_FILE:tilecast>]] [[$<TARGET_FILE:tilecast-server>]])
  set(CMAKE_OBJDUMP [[${CMAKE_OBJDUMP}]])
  set(CMAKE_STRIP [[${CMAKE_STRIP}]])
  include([[${CMAKE_CURRENT_LIST_DIR}/BundleLibraries.cmake]])"
  COMPONENT package EXCLUDE_FROM_ALL)

set(manual share/doc/tilecast)
install(FILES README.md CHANGELOG.md DESTINATION ${manual} COMPONENT package EXCLUDE_FROM_ALL)
install(DIRECTORY docs proto DESTINATION ${manual} COMPONENT package EXCLUDE_FROM_ALL
        FILES_MATCHING PATTERN *.md PATTERN *.svg PATTERN *.proto)

set(examples COMPONENT examples EXCLUDE_FROM_ALL)
install(FILES environment.yml DESTINATION ${manual} ${examples})
# Listed by name, because docker/ may also hold the developer's secrets.
install(PROGRAMS docker/make-secrets.sh DESTINATION ${manual}/docker ${examples})
install(FILES docker/compose.yaml docker/Dockerfile docker/nginx.conf
        DESTINATION ${manual}/docker ${examples})
install(DIRECTORY docker/kubernetes DESTINATION ${manual}/docker ${examples}
        FILES_MATCHING PATTERN *.yaml)
install(DIRECTORY client/examples client/python DESTINATION ${manual}/client
        USE_SOURCE_PERMISSIONS ${examples}
        REGEX "/(__pycache__|\\.venv|dist|gen|node_modules|schemas\\.binpb|target)$" EXCLUDE)

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME tilecast-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} tilecast package /
                                 ${PROJECT_BINARY_DIR} tilecast examples /)
set(CPACK_MONOLITHIC_INSTALL ON)
include(CPack)
