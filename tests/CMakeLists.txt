find_package(GTest REQUIRED)

# Tests spend their time in the library, so they are built quickly rather than to run quickly.
add_compile_options(-O0)

add_library(test_support STATIC support/compare.cc support/op_cases.cc support/random_program.cc support/row_program.cc)
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC ramie::ramie ramie_internal GTest::gmock GTest::gtest_main)

foreach(folder base tree ir compiler backends array ops transforms backward io nn optim opencl tabular manual)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*_test.cc)
  add_executable(${folder}_test ${sources})
  target_link_libraries(${folder}_test PRIVATE test_support)
  add_test(NAME ${folder} COMMAND ${folder}_test --gtest_brief=1)
endforeach()
target_sources(io_test PRIVATE io/fuzz_readers.cc)
foreach(test io_test tabular_test)
  target_compile_definitions(${test} PRIVATE RAMIE_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
endforeach()
target_sources(opencl_test PRIVATE opencl/spy.cc)
target_link_libraries(opencl_test PRIVATE OpenCL::OpenCL ${CMAKE_DL_LIBS})
add_test(NAME without_opencl COMMAND opencl_test --gtest_also_run_disabled_tests --gtest_filter=*WithoutADriver*)
set_tests_properties(without_opencl PROPERTIES ENVIRONMENT OCL_ICD_VENDORS=${CMAKE_CURRENT_SOURCE_DIR}/fixtures)
target_link_libraries(backends_test PRIVATE ramie_llvm)
target_link_libraries(array_test PRIVATE nlohmann_json::nlohmann_json)

find_package(Python REQUIRED COMPONENTS Interpreter)
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
set(take_samples ${PROJECT_SOURCE_DIR}/tools/samples.py ${CMAKE_CURRENT_SOURCE_DIR}/manual/samples_test.cc)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages} ${take_samples})
execute_process(COMMAND ${Python_EXECUTABLE} ${take_samples} ${PROJECT_BINARY_DIR}/manual/samples COMMAND_ERROR_IS_FATAL ANY)
target_include_directories(manual_test SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/manual)  # They shadow, as prose does.

# Programs of earlier releases, and each public header alone. tools/surface.py sees that they include every header.
file(GLOB sources CONFIGURE_DEPENDS surface/*/*_test.cc)
file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/include/*.h)
list(FILTER headers EXCLUDE REGEX detail/)
foreach(header ${headers})
  file(CONFIGURE OUTPUT alone/${header}.cc CONTENT "#include <${header}>\n")
  list(APPEND sources ${CMAKE_CURRENT_BINARY_DIR}/alone/${header}.cc)
endforeach()
add_executable(surface_test ${sources})
target_link_libraries(surface_test PRIVATE ramie::ramie GTest::gmock GTest::gtest_main)
target_compile_definitions(surface_test PRIVATE RAMIE_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
add_test(NAME surface COMMAND surface_test --gtest_brief=1)

# It replaces malloc, as a sanitizer does too.
if(NOT CMAKE_CXX_FLAGS_RELEASE MATCHES -fsanitize)
  add_executable(real_time_test real_time/allocation_test.cc real_time/counting_allocator.cc)
  target_link_libraries(real_time_test PRIVATE test_support ${CMAKE_DL_LIBS})
  add_test(NAME real_time COMMAND real_time_test --gtest_brief=1)
endif()

# The same tests run on 4 devices of one process, and on 2 processes of 2.
file(GLOB sources CONFIGURE_DEPENDS spmd/*_test.cc)
add_executable(spmd_test spmd/main.cc ${sources})
target_link_libraries(spmd_test PRIVATE test_support)
add_test(NAME spmd COMMAND spmd_test --gtest_brief=1)
file(GLOB sources CONFIGURE_DEPENDS embedding/*.cc)
add_executable(embedding_test spmd/main.cc ${sources})
target_link_libraries(embedding_test PRIVATE test_support)
target_compile_definitions(embedding_test PRIVATE RAMIE_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
add_test(NAME embedding COMMAND embedding_test --gtest_brief=1)
add_executable(faulty_job spmd/faulty_job.cc)
target_link_libraries(faulty_job PRIVATE ramie::ramie)
if(TARGET ramie_mpi)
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
add_executable(stress_test stress/stress_test.cc)
target_link_libraries(stress_test PRIVATE test_support)
add_test(NAME eight_threads COMMAND stress_test --gtest_brief=1 --gtest_filter=*EightThreads*)

# This one links without the compiler or any back end, which shows that the runtime needs neither.
add_executable(runtime_test runtime/runtime_test.cc)
target_link_libraries(runtime_test PRIVATE ramie_base ramie_tree ramie_ir ramie_runtime GTest::gmock GTest::gtest_main)
add_test(NAME runtime COMMAND runtime_test --gtest_brief=1)

add_test(NAME char_lm COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/examples/char_lm_test.sh $<TARGET_FILE:char_lm>)
add_test(NAME examples_on_opencl COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/examples/on_opencl_test.sh
  $<TARGET_FILE:char_lm> $<TARGET_FILE:pipelined_training>)
set_tests_properties(examples_on_opencl PROPERTIES SKIP_RETURN_CODE 77)
add_test(NAME char_lm_on_real_text
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/examples/char_lm_on_real_text_test.sh $<TARGET_FILE:char_lm>)
set_tests_properties(char_lm_on_real_text PROPERTIES SKIP_RETURN_CODE 77 RUN_SERIAL ON)
add_test(NAME fashion_mnist COMMAND fashion_mnist)
set_tests_properties(fashion_mnist PROPERTIES PASS_REGULAR_EXPRESSION "epoch 2 .* test accuracy 9[0-9]\\." RUN_SERIAL ON)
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
add_test(NAME long_sequence COMMAND long_sequence)
set_tests_properties(long_sequence PROPERTIES PASS_REGULAR_EXPRESSION "cannot allocate.*step 8  loss 0\\.[01]")
if(CMAKE_CXX_FLAGS_RELEASE MATCHES -fsanitize)  # A sanitizer's own memory does not fit under the cap.
  set_tests_properties(long_sequence PROPERTIES DISABLED ON)
endif()
add_test(NAME installed_package COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/examples/installed_package_test.sh
  ${PROJECT_BINARY_DIR} ${PROJECT_SOURCE_DIR}/examples/line_fit ${CMAKE_CXX_COMPILER} "${CMAKE_CXX_FLAGS_RELEASE}")

add_test(NAME forgotten_field COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only
  -I${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR}/tree/forgotten_field.cc)
set_tests_properties(forgotten_field PROPERTIES PASS_REGULAR_EXPRESSION "decomposes into 2 elements")
