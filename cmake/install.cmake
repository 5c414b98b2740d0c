include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/ramie)
install(TARGETS ramie ramie_runtime EXPORT ramie)
install(TARGETS ${ramie_plug_ins} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
install(DIRECTORY include/ramie TYPE INCLUDE)
install(EXPORT ramie NAMESPACE ramie:: FILE ramieConfig.cmake DESTINATION ${package_dir})
write_basic_package_version_file(ramieConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/ramieConfigVersion.cmake DESTINATION ${package_dir})
