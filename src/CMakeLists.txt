add_library(ramie_internal INTERFACE)
target_include_directories(ramie_internal INTERFACE . ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(ramie_internal INTERFACE fmt::fmt Threads::Threads)

add_library(ramie SHARED)
# Releases keep the source interface, but not the binary one.
set_target_properties(ramie PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR} LINKER_LANGUAGE CXX)
target_compile_features(ramie PUBLIC cxx_std_20)
target_include_directories(ramie PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(ramie PRIVATE ramie_internal)
set(link_options
  LINKER:-Bsymbolic-functions LINKER:--as-needed LINKER:--gc-sections
  LINKER:--wrap=__cxa_atexit # No static is destroyed: see core/base/exit.h.
  LINKER:--build-id)         # The kernel cache is keyed on it.
target_link_options(ramie PRIVATE ${link_options})

# Each layer is an object library, so that the runtime can be linked without the rest.
function(ramie_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "SOURCES;USES")
  list(TRANSFORM layer_SOURCES APPEND /*.cc)
  file(GLOB sources CONFIGURE_DEPENDS ${layer_SOURCES})
  add_library(${name} OBJECT ${sources})
  ramie_unite_by_folder(${name})
  target_link_libraries(${name} PUBLIC ramie_internal PRIVATE ${layer_USES})
  target_compile_options(${name} PRIVATE -fno-semantic-interposition -fvisibility-inlines-hidden -ffunction-sections)
  target_sources(ramie PRIVATE $<TARGET_OBJECTS:${name}>)
  target_link_libraries(ramie PRIVATE ${layer_USES})
endfunction()

set(json nlohmann_json::nlohmann_json)
set(runtime_uses ${json} PkgConfig::xxhash ${CMAKE_DL_LIBS})
ramie_layer(ramie_ir SOURCES core/base core/tree core/ir core/ir/*)
ramie_layer(ramie_execution SOURCES runtime runtime/collectives USES ${runtime_uses})
ramie_layer(ramie_cpu SOURCES runtime/cpu)
ramie_layer(ramie_compiler SOURCES compiler compiler/* USES PkgConfig::xxhash)
ramie_layer(ramie_kernels SOURCES core/eager libs/embedding/cpu libs/embedding/tables)
ramie_layer(ramie_core SOURCES core/tracing core/tracing/* core/ops core/ops/* core/transforms core/transforms/* core/spmd)
ramie_layer(ramie_libs SOURCES libs/* libs/embedding/gpu libs/tabular/* USES ${json} PkgConfig::xxhash ZLIB::ZLIB)
target_compile_definitions(ramie_libs PRIVATE XXH_INLINE_ALL) # Most of its hashes are of a few bytes.

# Precompiled kernels round after every operation, on every processor, and are worth vectorising.
foreach(kernels ramie_cpu ramie_kernels)
  target_compile_options(${kernels} PRIVATE -O3 -ffp-contract=off -fno-math-errno -fno-trapping-math)
endforeach()

# All that a program needs to load a saved function and call it.
add_library(ramie_runtime SHARED $<TARGET_OBJECTS:ramie_ir> $<TARGET_OBJECTS:ramie_execution> $<TARGET_OBJECTS:ramie_cpu>)
add_library(ramie::runtime ALIAS ramie_runtime)
set_target_properties(ramie_runtime PROPERTIES EXPORT_NAME runtime LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/runtime/exports.map
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_compile_features(ramie_runtime PUBLIC cxx_std_20)
target_include_directories(ramie_runtime PUBLIC $<TARGET_PROPERTY:ramie,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(ramie_runtime PRIVATE ramie_internal ${runtime_uses})
target_link_options(ramie_runtime PRIVATE ${link_options}
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/runtime/exports.map)

# Either library loads these from its own folder, when it first needs them.
function(ramie_plug_in name)
  string(REGEX REPLACE _.* "" folder ${name})
  file(GLOB sources CONFIGURE_DEPENDS plugins/${folder}/*.cc)
  add_library(ramie_${name} SHARED ${sources})
  target_link_libraries(ramie_${name} PRIVATE ramie_internal ${ARGN})
  set_property(TARGET ramie_${name} APPEND PROPERTY INSTALL_RPATH $ORIGIN)
  set(ramie_plug_ins ${ramie_plug_ins} ramie_${name} PARENT_SCOPE)
endfunction()

ramie_plug_in(llvm ramie LLVM_static)
target_compile_options(ramie_llvm PRIVATE -fno-semantic-interposition -fvisibility-inlines-hidden)
# LLVM is linked in and hidden, or it would clash with any other in the process.
target_link_options(ramie_llvm PRIVATE ${link_options} LINKER:--exclude-libs,ALL)
# That plug-in links the library, so it is what links both that has it built.
add_library(ramie_with_llvm INTERFACE)
add_library(ramie::ramie ALIAS ramie_with_llvm)
target_link_libraries(ramie_with_llvm INTERFACE ramie)
add_dependencies(ramie_with_llvm ramie_llvm)
ramie_plug_in(onednn oneDNN gomp)
ramie_plug_in(lapack ramie_openblas gomp)
add_dependencies(ramie ramie_onednn ramie_lapack)
if(TARGET DUCC)
  ramie_plug_in(fft DUCC)
  add_dependencies(ramie ramie_fft)
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    # -O3 unrolls DUCC's copies, which saves a quarter of a small transform.
    # Its vectors are fixed as it is compiled. The build for the few processors without AVX2 is the quick one.
    ramie_plug_in(fft_avx2 DUCC)
    add_dependencies(ramie ramie_fft_avx2)
    target_compile_options(ramie_fft_avx2 PRIVATE -O3 -march=x86-64-v3 -ffp-contract=fast)
    target_compile_options(ramie_fft PRIVATE -O1 -DDUCC0_NO_SIMD)
  endif()
endif()

if(TARGET ramie_parquet)
  ramie_plug_in(arrow ramie_parquet)
  set_property(TARGET ramie_arrow APPEND PROPERTY INSTALL_RPATH $ORIGIN/../pyarrow)
  add_dependencies(ramie ramie_arrow)
endif()

if(MPI_C_FOUND)
  ramie_plug_in(mpi MPI::MPI_C)
  target_compile_definitions(ramie_mpi PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  add_dependencies(ramie ramie_mpi)
endif()

# The scheduler and the renderer, which each accelerator's driver stands under.
file(GLOB sources CONFIGURE_DEPENDS plugins/gpu/*.cc plugins/gpu/*/*.cc)
add_library(ramie_gpu OBJECT EXCLUDE_FROM_ALL ${sources})
ramie_unite_by_folder(ramie_gpu)
target_link_libraries(ramie_gpu PUBLIC ramie_internal)
if(OpenCL_FOUND)
  ramie_plug_in(opencl ramie ramie_gpu OpenCL::OpenCL)
endif()
if(CUDA_INCLUDE_DIR)
  ramie_plug_in(cuda ramie ramie_gpu ${CMAKE_DL_LIBS})
  target_include_directories(ramie_cuda SYSTEM PUBLIC ${CUDA_INCLUDE_DIR})
endif()
set(ramie_plug_ins ${ramie_plug_ins} PARENT_SCOPE)
