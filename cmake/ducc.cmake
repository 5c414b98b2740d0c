# DUCC's makers publish its sources in the Python package ducc0, which pip fetches and checks. A build without a network
# sets DUCC_SOURCE_DIR to that package, unpacked.
set(DUCC_SOURCE_DIR ${PROJECT_BINARY_DIR}/ducc/ducc0-0.42.0 CACHE PATH "The sources of the package ducc0")
if(NOT EXISTS ${DUCC_SOURCE_DIR}/src/ducc0/fft/fft.h)
  find_program(PYTHON_WITH_PIP python3)
  execute_process(RESULT_VARIABLE failed COMMAND ${PYTHON_WITH_PIP} -m pip download --quiet --no-deps --no-binary ducc0
    --requirement ${PROJECT_SOURCE_DIR}/tools/ducc_requirements.txt --dest ${PROJECT_BINARY_DIR}/ducc)
  if(failed)
    message(NOTICE "pip could not fetch ducc0 and DUCC_SOURCE_DIR does not have it, so there will be no FFT")
    return()
  endif()
  file(ARCHIVE_EXTRACT INPUT ${PROJECT_BINARY_DIR}/ducc/ducc0-0.42.0.tar.gz DESTINATION ${PROJECT_BINARY_DIR}/ducc)
endif()
add_library(DUCC INTERFACE)
target_include_directories(DUCC SYSTEM INTERFACE ${DUCC_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/src/plugins/fft)
target_compile_definitions(DUCC INTERFACE DUCC0_CUSTOM_LOWLEVEL_THREADING)
target_compile_options(DUCC INTERFACE -fvisibility=hidden -fno-math-errno)
