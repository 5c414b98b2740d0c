find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

# LLVM's package accepts only its own major and minor version, so none is asked for. Debian has one folder for each.
find_package(LLVM CONFIG REQUIRED HINTS /usr/lib/llvm-19 /usr/lib/llvm-20 /usr/lib/llvm-21 /usr/lib/llvm-22)
if(LLVM_VERSION_MAJOR LESS 19)
  message(FATAL_ERROR "Ramie needs LLVM 19 or later, and ${LLVM_DIR} has ${LLVM_PACKAGE_VERSION}. Set LLVM_DIR.")
endif()
llvm_map_components_to_libnames(llvm_libraries aarch64codegen x86codegen x86asmparser)
add_library(LLVM_static INTERFACE)
target_include_directories(LLVM_static SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(LLVM_static INTERFACE ${llvm_libraries})

# oneDNN's own CMake package would ask for OpenCL's headers, and for the compiler's OpenMP rather than the library's.
find_path(DNNL_INCLUDE_DIR oneapi/dnnl/dnnl.h REQUIRED)
find_library(DNNL_LIBRARY dnnl REQUIRED)
add_library(oneDNN INTERFACE)
target_include_directories(oneDNN SYSTEM INTERFACE ${DNNL_INCLUDE_DIR})
target_link_libraries(oneDNN INTERFACE ${DNNL_LIBRARY})

# `make wheel` puts SciPy's build on pkg-config's path. Debian's OpenBLAS keeps LAPACKE in a library of its own.
pkg_search_module(openblas REQUIRED IMPORTED_TARGET scipy-openblas openblas)
add_library(ramie_openblas INTERFACE)
# SciPy's names its library by its path, which the imported target would put before the objects that need it.
target_link_libraries(ramie_openblas INTERFACE PkgConfig::openblas ${openblas_LDFLAGS_OTHER})
if(openblas_MODULE_NAME STREQUAL openblas)
  pkg_check_modules(lapacke QUIET IMPORTED_TARGET lapacke)
  target_link_libraries(ramie_openblas INTERFACE $<TARGET_NAME_IF_EXISTS:PkgConfig::lapacke>)
endif()

# The optional parts: each is left out, with a word, where what it needs is missing.
find_package(MPI COMPONENTS C QUIET)
if(NOT MPI_C_FOUND)
  message(STATUS "There is no MPI, so a job will have one process")
endif()

find_package(OpenCL QUIET)  # Only the loader: a driver is optional.
if(NOT OpenCL_FOUND)
  message(STATUS "There is no OpenCL loader, so there will be no OpenCL devices")
endif()

# One header is all that CUDA takes: that of NVIDIA's wheel nvidia-cuda-runtime, or else of a toolkit.
if(RAMIE_PYTHON)
  find_package(Python 3.11 REQUIRED COMPONENTS Interpreter)
  execute_process(COMMAND ${Python_EXECUTABLE} -c "import nvidia.cu13 as wheels; print(*wheels.__path__, sep=';')"
    OUTPUT_VARIABLE CUDA_WHEELS OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
find_path(CUDA_INCLUDE_DIR cuda.h HINTS ${CUDA_WHEELS} ENV CUDA_HOME PATHS /usr/local/cuda PATH_SUFFIXES include)
if(CUDA_INCLUDE_DIR)
  file(STRINGS ${CUDA_INCLUDE_DIR}/cuda.h cuda_13 REGEX "define CUDA_VERSION 13")
endif()
if(NOT cuda_13)
  unset(CUDA_INCLUDE_DIR CACHE)
  message(STATUS "There is no cuda.h of CUDA 13, so there will be no CUDA devices")
endif()

# Arrow is that of pyarrow's wheel, which a wheel of Ramie finds beside itself, or else the system's.
if(RAMIE_PYTHON)
  execute_process(COMMAND ${Python_EXECUTABLE} -c "import pyarrow; print(*pyarrow.__path__)"
    OUTPUT_VARIABLE PYARROW OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
if(PYARROW)
  file(GLOB arrow_libraries ${PYARROW}/libarrow.so.* ${PYARROW}/libparquet.so.*)
  add_library(ramie_parquet INTERFACE)
  target_include_directories(ramie_parquet SYSTEM INTERFACE ${PYARROW}/include)
  target_link_libraries(ramie_parquet INTERFACE ${arrow_libraries})
else()
  find_package(Parquet QUIET)
  if(Parquet_FOUND)
    add_library(ramie_parquet INTERFACE)
    target_link_libraries(ramie_parquet INTERFACE Parquet::parquet_shared)
  else()
    message(STATUS "There is no Arrow, so Parquet files will not be read")
  endif()
endif()
