find_package(benchmark REQUIRED)

add_executable(overheads overheads.cc)
target_link_libraries(overheads PRIVATE ramie::ramie benchmark::benchmark_main)
