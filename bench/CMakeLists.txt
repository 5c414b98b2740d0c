find_package(benchmark REQUIRED)

add_executable(microbenchmarks kernels.cc overheads.cc)
target_link_libraries(microbenchmarks PRIVATE ramie::ramie benchmark::benchmark_main)

add_executable(training_from_file training_from_file.cc)
target_link_libraries(training_from_file PRIVATE ramie::ramie ramie_internal)

# Eigen is given the whole of this processor, as Ramie's generated code is.
find_package(Eigen3 REQUIRED)
add_executable(real_time real_time.cc)
target_link_libraries(real_time PRIVATE ramie::ramie fmt::fmt Eigen3::Eigen)
target_compile_options(real_time PRIVATE -O3 -march=native $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)

if(MPI_C_FOUND)
  add_executable(all_reduce all_reduce.cc)
  target_link_libraries(all_reduce PRIVATE ramie::ramie fmt::fmt MPI::MPI_C)
  target_compile_definitions(all_reduce PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
endif()

# Jets are several times slower unless all of them is inlined. Eigen's alignment must stay that of Ceres's own build.
option(RAMIE_CERES "Build the comparison with Ceres" OFF)
if(RAMIE_CERES)
  find_package(Ceres REQUIRED)
  add_executable(least_squares least_squares.cc)
  target_link_libraries(least_squares PRIVATE geometry Ceres::ceres)
  target_compile_options(least_squares PRIVATE -O3 -march=x86-64-v3 -DEIGEN_MAX_ALIGN_BYTES=16 -Wno-error
    "$<$<CXX_COMPILER_ID:GNU>:--param=inline-unit-growth=2000;-finline-limit=100000>")
endif()
