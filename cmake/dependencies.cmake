# "19" alone matches nothing: LLVM's package compares the minor version too.
find_package(LLVM 19.1 CONFIG REQUIRED HINTS /usr/lib/llvm-19)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)
find_package(MPI COMPONENTS C)  # Without it, a program has one process.
find_package(PkgConfig REQUIRED)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
find_package(OpenCL REQUIRED)  # Only the loader: a driver is optional.
pkg_check_modules(clblast REQUIRED IMPORTED_TARGET clblast)
pkg_check_modules(lapack REQUIRED IMPORTED_TARGET openblas lapacke)

# oneDNN's own CMake package would ask for OpenCL's headers, and for the compiler's OpenMP rather than the library's.
find_path(DNNL_INCLUDE_DIR oneapi/dnnl/dnnl.h REQUIRED)
find_library(DNNL_LIBRARY dnnl REQUIRED)
add_library(ramie_onednn INTERFACE)
target_include_directories(ramie_onednn SYSTEM INTERFACE ${DNNL_INCLUDE_DIR})
target_link_libraries(ramie_onednn INTERFACE ${DNNL_LIBRARY} gomp)
