find_package(CLI11 REQUIRED)

add_executable(ramie_program ramie/main.cc ramie/sample.cc)
target_link_libraries(ramie_program PRIVATE ramie::ramie fmt::fmt CLI11::CLI11)
target_compile_definitions(ramie_program PRIVATE RAMIE_VERSION_TEXT="${PROJECT_VERSION}")
set_target_properties(ramie_program PROPERTIES OUTPUT_NAME ramie INSTALL_RPATH $ORIGIN/../${CMAKE_INSTALL_LIBDIR})
install(TARGETS ramie_program)
