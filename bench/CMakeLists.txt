find_package(benchmark REQUIRED)

add_executable(microbenchmarks kernels.cc overheads.cc)
target_link_libraries(microbenchmarks PRIVATE ramie::ramie benchmark::benchmark_main)
