# ramie_export(target GENERATOR program [NAME name] [ARGS ...])
#
# Runs an exporter at build time, in a folder of its own, and makes a target of the library that it writes there.
# `program` is a target or a command. NAME is the library's, and by default the target's.
function(ramie_export target)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "GENERATOR;NAME" "ARGS")
  if(NOT given_GENERATOR OR given_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "Write ramie_export(target GENERATOR program [NAME name] [ARGS ...])")
  endif()
  if(NOT given_NAME)
    set(given_NAME ${target})
  endif()
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${target}_exported)
  set(files ${folder}/${given_NAME}.h ${folder}/lib${given_NAME}.a)
  set(sources ${given_GENERATOR} ${given_ARGS})
  foreach(source IN LISTS sources)
    if(TARGET ${source} OR (IS_ABSOLUTE ${source} AND EXISTS ${source}))
      list(APPEND dependencies ${source})
    endif()
  endforeach()

  file(MAKE_DIRECTORY ${folder})
  add_custom_command(OUTPUT ${files} COMMAND ${sources} DEPENDS ${dependencies} WORKING_DIRECTORY ${folder}
    COMMENT "Exporting ${given_NAME}" VERBATIM)
  add_custom_target(${target}_files DEPENDS ${files})
  add_library(${target} STATIC IMPORTED GLOBAL)
  set_target_properties(${target} PROPERTIES IMPORTED_LOCATION ${folder}/lib${given_NAME}.a
    INTERFACE_INCLUDE_DIRECTORIES ${folder} INTERFACE_LINK_LIBRARIES m)
  add_dependencies(${target} ${target}_files)
endfunction()
