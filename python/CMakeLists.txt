find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS bindings/*.cc)
nanobind_add_module(_core NB_SUPPRESS_WARNINGS NB_DOMAIN ramie ${sources})
target_link_libraries(_core PRIVATE ramie::ramie)
target_compile_options(nanobind-static PRIVATE -w)

if(SKBUILD)
  # A wheel holds no links, so there the library has just one name.
  set_property(TARGET ramie PROPERTY VERSION)
  set_property(TARGET ramie PROPERTY SOVERSION)
  set_target_properties(_core PROPERTIES INSTALL_RPATH $ORIGIN)
  install(TARGETS _core ramie ${ramie_plug_ins} LIBRARY DESTINATION ramie COMPONENT python)
else()
  # With this folder on PYTHONPATH, the package runs from its sources and the build's library.
  set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ramie)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/ramie)
  file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ramie/*)
  list(FILTER entries EXCLUDE REGEX __pycache__)
  foreach(entry ${entries})
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${entry} ${CMAKE_CURRENT_BINARY_DIR}/${entry} SYMBOLIC)
  endforeach()
endif()
