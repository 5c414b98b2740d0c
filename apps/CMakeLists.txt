find_package(CLI11 REQUIRED)

# All but main, for a benchmark to link too.
file(GLOB sources CONFIGURE_DEPENDS ramie/*.cc)
list(FILTER sources EXCLUDE REGEX /main.cc$)
add_library(ramie_commands STATIC ${sources})
target_include_directories(ramie_commands PUBLIC ${PROJECT_SOURCE_DIR}/src INTERFACE ramie)
target_link_libraries(ramie_commands PUBLIC ramie::ramie fmt::fmt nlohmann_json::nlohmann_json ZLIB::ZLIB ${CSV_LIBRARY})

add_executable(ramie_program ramie/main.cc)
target_link_libraries(ramie_program PRIVATE ramie_commands CLI11::CLI11)
target_compile_definitions(ramie_program PRIVATE RAMIE_VERSION_TEXT="${PROJECT_VERSION}")
set_target_properties(ramie_program PROPERTIES OUTPUT_NAME ramie INSTALL_RPATH $ORIGIN/../${CMAKE_INSTALL_LIBDIR})
install(TARGETS ramie_program)
