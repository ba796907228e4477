# Run at install time by Package.cmake. Copies the libraries that `built_programs` need, and their
# licences, from the conda `environment`, and cuts every tie to it.
cmake_policy(VERSION 4.4)

set(root "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}")
set(header_only_packages cli11 libboost-headers)

# Libraries hold their environment's path, and OpenSSL loads settings and modules from there. On
# another machine anyone might own that path, so it becomes /usr/local, padded to the same length.
function(detach file)
  string(LENGTH "${environment}" length)
  math(EXPR length "${length} - 9")
  string(REPEAT / ${length} padding)
  string(REGEX REPLACE "[][.*^$|\\]" "\\\\\\0" pattern "${environment}")
  execute_process(COMMAND "${CMAKE_STRIP}" --strip-unneeded "${file}" COMMAND_ERROR_IS_FATAL ANY)
  execute_process(COMMAND env LC_ALL=C sed -i "s|${pattern}|${padding}usr/local|g" "${file}"
                  COMMAND_ERROR_IS_FATAL ANY)
endfunction()

# `record` is a package's file in conda-meta/.
function(install_licence record)
  foreach(key name version license extracted_package_dir)
    string(JSON ${key} GET "${record}" ${key})
  endforeach()
  if(NOT IS_DIRECTORY "${extracted_package_dir}")
    message(FATAL_ERROR "${name}'s licence has gone from conda's cache; delete ${environment}")
  endif()
  set(directory "${root}/share/doc/tilecast/licences")
  file(APPEND "${directory}/INDEX" "${name} ${version}: ${license}\n")
  file(GLOB texts "${extracted_package_dir}/info/licenses/*"
                  "${extracted_package_dir}/share/licenses/*/*")
  if(texts)  # SQLite is in the public domain, and has none.
    file(COPY ${texts} DESTINATION "${directory}/${name}" NO_SOURCE_PERMISSIONS)
  endif()
endfunction()

file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${built_programs} RESOLVED_DEPENDENCIES_VAR libraries
     PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|dl|m|pthread|resolv|rt)\\.so")

file(MAKE_DIRECTORY "${root}/lib")
set(sonames)
foreach(library IN LISTS libraries)
  cmake_path(IS_PREFIX environment "${library}" NORMALIZE is_pinned)
  if(NOT is_pinned)
    message(FATAL_ERROR "${library} is not from environment.yml; use ./dev package")
  endif()
  cmake_path(GET library FILENAME soname)
  list(APPEND sonames ${soname})
  file(COPY_FILE "${library}" "${root}/lib/${soname}")
  file(CHMOD "${root}/lib/${soname}" PERMISSIONS OWNER_READ OWNER_WRITE GROUP_READ WORLD_READ)
  detach("${root}/lib/${soname}")
endforeach()

foreach(program IN LISTS built_programs)
  cmake_path(GET program FILENAME name)
  # INSTALL_RPATH would keep the directory that conda's compiler adds.
  file(RPATH_SET FILE "${root}/bin/${name}" NEW_RPATH [[$ORIGIN/../lib]])
  detach("${root}/bin/${name}")
endforeach()

list(JOIN sonames "|" any_library)
string(REPLACE "+" "\\+" any_library "${any_library}")
list(JOIN header_only_packages "|" any_headers)
file(REMOVE_RECURSE "${root}/share/doc/tilecast/licences")
file(GLOB record_files "${environment}/conda-meta/*.json")
foreach(record_file IN LISTS record_files)
  file(READ "${record_file}" record)
  if(record MATCHES "\"lib/(${any_library})\"" OR record_file MATCHES "meta/(${any_headers})-")
    install_licence("${record}")
  endif()
endforeach()
