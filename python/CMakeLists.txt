find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS bindings/*.cc)
nanobind_add_module(_core STABLE_ABI NB_SUPPRESS_WARNINGS NB_DOMAIN ramie ${sources})
target_link_libraries(_core PRIVATE ramie::ramie)
get_target_property(nanobind_library _core LINK_LIBRARIES)
list(FILTER nanobind_library INCLUDE REGEX ^nanobind)
target_compile_options(${nanobind_library} PRIVATE -w)
set_target_properties(${nanobind_library} PROPERTIES UNITY_BUILD OFF)
set_target_properties(_core PROPERTIES UNITY_BUILD_BATCH_SIZE 12)  # One unit would leave a core idle.

# With this folder on PYTHONPATH, the package runs from its sources and the build's library.
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ramie)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/ramie)
file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ramie/*)
list(FILTER entries EXCLUDE REGEX "__pycache__|\\.pyi$")
foreach(entry ${entries})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${entry} ${CMAKE_CURRENT_BINARY_DIR}/${entry} SYMBOLIC)
endforeach()

if(NOT CMAKE_CXX_FLAGS_RELEASE MATCHES -fsanitize)  # Python cannot load such a library.
  add_custom_command(TARGET _core POST_BUILD COMMAND ${CMAKE_COMMAND} -E env
    --modify PYTHONPATH=path_list_prepend:${CMAKE_CURRENT_BINARY_DIR}
    ${Python_EXECUTABLE} -B ${PROJECT_SOURCE_DIR}/tools/stubs.py ${CMAKE_CURRENT_BINARY_DIR}/ramie/_core.pyi)
endif()

if(SKBUILD)
  # A wheel holds no links, so there the library has just one name.
  set_property(TARGET ramie PROPERTY VERSION)
  set_property(TARGET ramie PROPERTY SOVERSION)
  set_property(TARGET _core APPEND PROPERTY INSTALL_RPATH $ORIGIN)
  install(TARGETS _core ramie ${ramie_plug_ins} LIBRARY DESTINATION ramie COMPONENT python)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/ramie/_core.pyi DESTINATION ramie COMPONENT python)
  if(TARGET ramie_program)
    set_property(TARGET ramie_program PROPERTY INSTALL_RPATH $ORIGIN/..)
    install(TARGETS ramie_program RUNTIME DESTINATION ramie/bin COMPONENT python)
    install(PROGRAMS launcher.py RENAME ramie DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python)
  endif()
  if(RAMIE_NOTICES)
    install(DIRECTORY ${RAMIE_NOTICES}/ DESTINATION ${SKBUILD_METADATA_DIR}/licenses COMPONENT python)
  endif()
endif()
