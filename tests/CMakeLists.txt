find_package(GTest REQUIRED)
find_package(Eigen3 REQUIRED)

# Tests spend their time in the library, so they are built quickly rather than to run quickly.
add_compile_options(-O0)

add_library(test_support STATIC support/compare.cc support/op_cases.cc support/random_program.cc support/row_program.cc)
target_include_directories(test_support PUBLIC .)
target_compile_definitions(test_support PUBLIC RAMIE_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
target_link_libraries(test_support PUBLIC ramie::ramie ramie_internal GTest::gmock GTest::gtest_main)
target_precompile_headers(test_support PRIVATE support/compare.h)

# NAME_test, from the files that match the patterns.
function(ramie_test_program name)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  add_executable(${name}_test ${sources})
  target_link_libraries(${name}_test PRIVATE test_support)
  target_precompile_headers(${name}_test REUSE_FROM test_support)
  target_compile_options(${name}_test PRIVATE -fPIC)  # As the precompiled header is.
  set_target_properties(${name}_test PROPERTIES POSITION_INDEPENDENT_CODE OFF)
endfunction()

function(ramie_tests name)
  ramie_test_program(${name} ${ARGN})
  add_test(NAME ${name} COMMAND ${name}_test --gtest_brief=1)
endfunction()

foreach(folder base tree ir compiler backends array ops transforms backward io nn optim solvers tabular export manual public)
  ramie_tests(${folder} ${folder}/*_test.cc)
endforeach()
target_link_libraries(solvers_test PRIVATE geometry)
target_link_libraries(manual_test PRIVATE geometry)
target_sources(io_test PRIVATE io/fuzz_readers.cc)
target_link_libraries(io_test PRIVATE PkgConfig::xxhash)
target_link_libraries(array_test PRIVATE nlohmann_json::nlohmann_json)

ramie_test_program(gpu gpu/*_test.cc embedding/reference.cc)
target_link_libraries(gpu_test PRIVATE ${CMAKE_DL_LIBS})
add_test(NAME gpu_on_opencl COMMAND gpu_test --gtest_brief=1 --gtest_filter=*opencl)
set_tests_properties(gpu_on_opencl PROPERTIES ENVIRONMENT "POCL_DEVICES=pthread pthread")  # For a mesh of two.
# Unlike PoCL it is given groups of many threads, as a GPU is. It is too slow for the larger tests.
find_program(OCLGRIND oclgrind)
if(OCLGRIND AND TARGET ramie_opencl AND NOT CMAKE_CXX_FLAGS_RELEASE MATCHES -fsanitize)
  add_test(NAME gpu_on_oclgrind COMMAND ${OCLGRIND} --data-races --check-api $<TARGET_FILE:gpu_test> --gtest_brief=1
    --gtest_filter=*RandomPrograms*/opencl:*Loop*/opencl:*Dlrm*/opencl:*Reshard*/opencl)
  set_tests_properties(gpu_on_oclgrind PROPERTIES ENVIRONMENT RAMIE_TEST_PROGRAMS=3
    FAIL_REGULAR_EXPRESSION "data race;Invalid (read|write);divergence;runtime error")
endif()
add_test(NAME gpu_on_cuda COMMAND gpu_test --gtest_brief=1 --gtest_filter=-*opencl)
if(TARGET ramie_opencl)
  ramie_tests(opencl opencl/*.cc)
  target_link_libraries(opencl_test PRIVATE ramie_opencl OpenCL::OpenCL ${CMAKE_DL_LIBS})
  add_test(NAME without_opencl COMMAND opencl_test --gtest_also_run_disabled_tests --gtest_filter=*WithoutADriver*)
  set_tests_properties(without_opencl PROPERTIES ENVIRONMENT OCL_ICD_VENDORS=${CMAKE_CURRENT_SOURCE_DIR}/fixtures)
endif()

find_package(Python REQUIRED COMPONENTS Interpreter)
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
set(take_samples ${PROJECT_SOURCE_DIR}/tools/samples.py ${CMAKE_CURRENT_SOURCE_DIR}/manual/samples_test.cc)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages} ${take_samples})
execute_process(COMMAND ${Python_EXECUTABLE} ${take_samples} ${PROJECT_BINARY_DIR}/manual/samples COMMAND_ERROR_IS_FATAL ANY)
target_include_directories(manual_test SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/manual)  # They shadow, as prose does.

# Each public header compiles alone.
file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/include/*.h)
list(FILTER headers EXCLUDE REGEX detail/)
add_library(headers_alone OBJECT)
target_link_libraries(headers_alone PRIVATE ramie::ramie Eigen3::Eigen)
set_target_properties(headers_alone PROPERTIES UNITY_BUILD OFF)
foreach(header ${headers})
  file(CONFIGURE OUTPUT alone/${header}.cc CONTENT "#include <${header}>\n")
  target_sources(headers_alone PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/alone/${header}.cc)
endforeach()

# It replaces malloc, as a sanitizer does too.
if(NOT CMAKE_CXX_FLAGS_RELEASE MATCHES -fsanitize)
  ramie_tests(real_time real_time/*.cc)
  target_link_libraries(real_time_test PRIVATE ${CMAKE_DL_LIBS})
  set_source_files_properties(real_time/counting_allocator.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON)
endif()

# The same tests run on 4 devices of one process, and on 2 processes of 2.
ramie_tests(spmd spmd/main.cc spmd/*_test.cc)
ramie_tests(embedding spmd/main.cc embedding/*.cc)
if(TARGET ramie_mpi)
  add_executable(faulty_job spmd/faulty_job.cc)
  target_link_libraries(faulty_job PRIVATE ramie::ramie MPI::MPI_C)
  target_compile_definitions(faulty_job PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  set(run_locally ${PROJECT_SOURCE_DIR}/tools/run_locally.sh)
  foreach(transport shared tcp)
    add_test(NAME processes_over_${transport} COMMAND ${run_locally} ${transport} -n 2 $<TARGET_FILE:spmd_test> --gtest_brief=1)
    set_tests_properties(processes_over_${transport} PROPERTIES PROCESSORS 2)
  endforeach()
  add_test(NAME embedding_in_processes COMMAND ${run_locally} shared -n 2 $<TARGET_FILE:embedding_test> --gtest_brief=1)
  set_tests_properties(embedding_in_processes PROPERTIES PROCESSORS 2)
  add_test(NAME faulty_jobs COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/spmd/faulty_jobs_test.sh ${run_locally} $<TARGET_FILE:faulty_job>)
  add_test(NAME examples_on_meshes COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/examples/on_meshes_test.sh
    ${run_locally} $<TARGET_FILE:char_lm> $<TARGET_FILE:tensor_parallel>)

  add_executable(plain_ranker examples/plain_ranker.cc)
  target_include_directories(plain_ranker PRIVATE ${PROJECT_SOURCE_DIR}/examples)
  target_link_libraries(plain_ranker PRIVATE ramie::ramie fmt::fmt)
  add_test(NAME ranker COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/examples/ranker_test.sh
    ${run_locally} $<TARGET_FILE:ranker> $<TARGET_FILE:plain_ranker>)
endif()

# It takes minutes, so only `make stress` runs all of it.
ramie_test_program(stress stress/*.cc)
add_test(NAME eight_threads COMMAND stress_test --gtest_brief=1 --gtest_filter=*EightThreads*)

# This one links without the compiler or any back end, which shows that the runtime needs neither.
add_executable(runtime_test runtime/runtime_test.cc)
target_link_libraries(runtime_test PRIVATE ramie_ir ramie_execution ramie_cpu GTest::gmock GTest::gtest_main)
add_test(NAME runtime COMMAND runtime_test --gtest_brief=1)

add_executable(save_function runtime/save_function.cc)
target_link_libraries(save_function PRIVATE ramie::ramie)
add_executable(run_function runtime/run_function.cc)
target_link_libraries(run_function PRIVATE ramie::runtime)
add_test(NAME runtime_alone COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/runtime/runtime_alone_test.sh
  $<TARGET_FILE:save_function> $<TARGET_FILE:run_function> $<TARGET_FILE:ramie_runtime> "${CMAKE_CXX_FLAGS_RELEASE}")

add_test(NAME char_lm COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/examples/char_lm_test.sh $<TARGET_FILE:char_lm>)
foreach(kind cuda opencl)
  add_test(NAME examples_on_${kind} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/examples/on_gpu_test.sh
    ${kind} $<TARGET_FILE:char_lm> $<TARGET_FILE:pipelined_training> $<$<TARGET_EXISTS:ramie_program>:$<TARGET_FILE:ramie_program>>)
  set_tests_properties(examples_on_${kind} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()
add_test(NAME char_lm_on_real_text
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/examples/char_lm_on_real_text_test.sh $<TARGET_FILE:char_lm>)
set_tests_properties(char_lm_on_real_text PROPERTIES SKIP_RETURN_CODE 77 RUN_SERIAL ON)
add_test(NAME fashion_mnist COMMAND fashion_mnist)
set_tests_properties(fashion_mnist PROPERTIES PASS_REGULAR_EXPRESSION "epoch 2 .* test accuracy 9[0-9]\\." RUN_SERIAL ON)
if(NOT EXISTS /usr/share/datasets/fashion-mnist)  # Debian has the data, and conda-forge does not.
  set_tests_properties(fashion_mnist PROPERTIES DISABLED ON)
endif()
add_test(NAME pipelined_training COMMAND pipelined_training)
set_tests_properties(pipelined_training PROPERTIES PASS_REGULAR_EXPRESSION "step 2000  loss 0\\.0[0-3]")
add_test(NAME recommender COMMAND recommender)
set_tests_properties(recommender PROPERTIES PASS_REGULAR_EXPRESSION "table_wise.*moved [1-9].*row_wise.*step 400  loss 0\\.[0-4]")
add_test(NAME cart_pole COMMAND cart_pole)
set_tests_properties(cart_pole PROPERTIES PASS_REGULAR_EXPRESSION "cart is 0\\.0[0-9]+ m .* pole 0\\.00[0-9] rad")
add_test(NAME gaussian_process COMMAND gaussian_process)
set_tests_properties(gaussian_process PROPERTIES PASS_REGULAR_EXPRESSION "noise 0\\.(19|20|21).*largest error is 0\\.0")
add_test(NAME kalman COMMAND kalman)
set_tests_properties(kalman PROPERTIES PASS_REGULAR_EXPRESSION "noise is 0\\.(19|20|21) and the sensor's 1\\.(4[7-9]|5[0-3])")
add_test(NAME predators COMMAND predators)
set_tests_properties(predators PROPERTIES PASS_REGULAR_EXPRESSION "largest error is [0-5]\\.")
add_test(NAME vortices COMMAND vortices)
set_tests_properties(vortices PROPERTIES PASS_REGULAR_EXPRESSION "found to [0-9]\\.")
add_test(NAME pose_graph COMMAND pose_graph)
set_tests_properties(pose_graph PROPERTIES PASS_REGULAR_EXPRESSION "chi squared is (0\\.9|1\\.0)")
add_test(NAME bundle_adjustment COMMAND bundle_adjustment)
set_tests_properties(bundle_adjustment PROPERTIES PASS_REGULAR_EXPRESSION "error is 0\\.[78]. pixels")
add_test(NAME quadrotor COMMAND quadrotor)
set_tests_properties(quadrotor PROPERTIES PASS_REGULAR_EXPRESSION "ends 0\\.0[0-4]. m")
add_test(NAME quadrotor_from_c COMMAND quadrotor_from_c)
set_tests_properties(quadrotor_from_c PROPERTIES PASS_REGULAR_EXPRESSION "at 2\\.00 -1\\.00 1\\.00")
add_test(NAME long_sequence COMMAND long_sequence)
set_tests_properties(long_sequence PROPERTIES PASS_REGULAR_EXPRESSION "cannot allocate.*step 8  loss 0\\.[01]")
if(CMAKE_CXX_FLAGS_RELEASE MATCHES -fsanitize)  # A sanitizer's own memory does not fit under the cap.
  set_tests_properties(long_sequence PROPERTIES DISABLED ON)
endif()
add_test(NAME installed_package COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/examples/installed_package_test.sh
  ${PROJECT_BINARY_DIR} ${PROJECT_SOURCE_DIR}/examples ${CMAKE_CXX_COMPILER} "${CMAKE_CXX_FLAGS_RELEASE}")

add_test(NAME forgotten_field COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only
  -I${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR}/tree/forgotten_field.cc)
set_tests_properties(forgotten_field PROPERTIES PASS_REGULAR_EXPRESSION "decomposes into 2 elements")
add_test(NAME forgotten_fields COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only
  -I${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR}/tree/forgotten_fields.cc)
set_tests_properties(forgotten_fields PROPERTIES PASS_REGULAR_EXPRESSION "no transform would see: add RAMIE_FIELDS")

# Each of these must not compile, and must say why.
function(ramie_trap name message)
  add_test(NAME ${name} COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only -DTRAP_${name} -I${PROJECT_SOURCE_DIR}/include
    "-isystem$<JOIN:$<TARGET_PROPERTY:Eigen3::Eigen,INTERFACE_INCLUDE_DIRECTORIES>,>" ${CMAKE_CURRENT_SOURCE_DIR}/array/traps.cc)
  set_tests_properties(${name} PROPERTIES PASS_REGULAR_EXPRESSION ${message})
endfunction()
ramie_trap(comma_in_brackets "error: top-level comma")
ramie_trap(assigned_element "write x = x.at\\(0\\).set\\(1\\)")
ramie_trap(matrix_without_header "include <ramie/eigen.h>")

find_program(GDB gdb)
if(GDB AND NOT CMAKE_CXX_FLAGS_RELEASE MATCHES -fsanitize)
  add_executable(under_debugger array/under_debugger.cc)
  target_link_libraries(under_debugger PRIVATE ramie::ramie)
  target_compile_options(under_debugger PRIVATE -g)
  add_test(NAME gdb_printer COMMAND ${GDB} -batch -nx -x ${PROJECT_SOURCE_DIR}/tools/printers.py
    -ex "break look_at" -ex run -ex "print x" -ex continue -ex "print x" $<TARGET_FILE:under_debugger>)
  set_tests_properties(gdb_printer PROPERTIES PASS_REGULAR_EXPRESSION "= f64.2. .1.5, +2.*= traced f64.2.")
endif()

add_executable(call_at_exit array/call_at_exit.cc)
target_link_libraries(call_at_exit PRIVATE ramie::ramie)
add_test(NAME call_at_exit COMMAND call_at_exit)
set_tests_properties(call_at_exit PROPERTIES ENVIRONMENT RAMIE_CACHE_DIR=)

# Every test sees the test double in place of NVIDIA's driver. `make gpu-bundle` is for a real one.
if(TARGET ramie_cuda)
  add_test(NAME nvidias_declarations COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only
    -I${PROJECT_SOURCE_DIR}/src -isystem ${CUDA_INCLUDE_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/gpu/declarations.cc)
  add_subdirectory(cuda_double)
  get_directory_property(all_tests TESTS)
  set_tests_properties(${all_tests} PROPERTIES
    ENVIRONMENT_MODIFICATION LD_LIBRARY_PATH=path_list_prepend:${CMAKE_CURRENT_BINARY_DIR}/cuda_double/lib)
endif()
