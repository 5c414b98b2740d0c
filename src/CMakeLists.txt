add_library(ramie_internal INTERFACE)
target_include_directories(ramie_internal INTERFACE . ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(ramie_internal INTERFACE fmt::fmt Threads::Threads)

add_library(ramie SHARED)
add_library(ramie::ramie ALIAS ramie)
# Releases keep the source interface, but not the binary one.
set_target_properties(ramie PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR} LINKER_LANGUAGE CXX)
target_compile_features(ramie PUBLIC cxx_std_20)
target_include_directories(ramie PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(ramie PRIVATE ramie_internal)
target_link_options(ramie PRIVATE
  LINKER:-Bsymbolic-functions LINKER:--as-needed LINKER:--gc-sections
  LINKER:--exclude-libs,ALL  # LLVM is linked in and hidden, or it would clash with any other in the process.
  LINKER:--wrap=__cxa_atexit # No static is destroyed: see base/exit.h.
  LINKER:--build-id)         # The kernel cache is keyed on it.

# Each folder is an object library, so that a test can link the runtime without the compiler.
function(ramie_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "SOURCES;USES")
  file(GLOB sources CONFIGURE_DEPENDS ${layer_SOURCES})
  add_library(${name} OBJECT ${sources})
  ramie_unite_by_folder(${name})
  target_link_libraries(${name} PUBLIC ramie_internal PRIVATE ${layer_USES})
  target_compile_options(${name} PRIVATE -fno-semantic-interposition -fvisibility-inlines-hidden)
  target_sources(ramie PRIVATE $<TARGET_OBJECTS:${name}>)
  target_link_libraries(ramie PRIVATE ${layer_USES})
endfunction()

set(json nlohmann_json::nlohmann_json)
ramie_layer(ramie_base SOURCES base/*.cc USES ${CMAKE_DL_LIBS})
ramie_layer(ramie_tree SOURCES tree/*.cc)
ramie_layer(ramie_ir SOURCES ir/*.cc)
ramie_layer(ramie_runtime SOURCES runtime/*.cc runtime/*/*.cc USES ${json})
ramie_layer(ramie_compiler SOURCES compiler/*.cc compiler/*/*.cc USES PkgConfig::xxhash)
ramie_layer(ramie_cpu SOURCES backends/cpu/*.cc backends/cpu/codegen/*.cc USES ramie_llvm)
ramie_layer(ramie_kernels SOURCES backends/cpu/kernels/*.cc backends/cpu/tables/*.cc USES ramie_onednn)
ramie_layer(ramie_array SOURCES array/*.cc)
ramie_layer(ramie_ops SOURCES ops/*.cc)
ramie_layer(ramie_transforms SOURCES transforms/*.cc transforms/rules/*.cc)
ramie_layer(ramie_stats SOURCES stats/*.cc)
ramie_layer(ramie_spmd SOURCES spmd/*.cc)
ramie_layer(ramie_backward SOURCES backward/*.cc)
ramie_layer(ramie_io SOURCES io/*.cc USES ${json} PkgConfig::xxhash ZLIB::ZLIB)
ramie_layer(ramie_nn SOURCES nn/*.cc)
ramie_layer(ramie_optim SOURCES optim/*.cc)
ramie_layer(ramie_embedding SOURCES embedding/*.cc USES ${json})
ramie_layer(ramie_tabular SOURCES tabular/*.cc USES ${json} PkgConfig::xxhash)

# Eager kernels round after every operation, on every processor, and are worth vectorising.
set(kernel_options -O3 -ffp-contract=off -fno-math-errno)
target_compile_options(ramie_kernels PRIVATE ${kernel_options})
set_source_files_properties(runtime/tables/contents.cc PROPERTIES COMPILE_OPTIONS "${kernel_options}")
target_include_directories(ramie_kernels SYSTEM PRIVATE ${openblas_INCLUDE_DIRS})
target_compile_options(ramie_kernels PRIVATE ${openblas_CFLAGS_OTHER})

# The library loads these from its own folder, when it first needs them.
function(ramie_plug_in name folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cc)
  add_library(ramie_${name} SHARED ${sources})
  target_link_libraries(ramie_${name} PRIVATE ramie_internal ${ARGN})
  set_property(TARGET ramie_${name} APPEND PROPERTY INSTALL_RPATH $ORIGIN)
  set(ramie_plug_ins ${ramie_plug_ins} ramie_${name} PARENT_SCOPE)
endfunction()

ramie_plug_in(lapack lapack ramie_openblas)
add_dependencies(ramie ramie_lapack)
if(MPI_C_FOUND)
  ramie_plug_in(mpi mpi MPI::MPI_C)
  target_compile_definitions(ramie_mpi PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  add_dependencies(ramie ramie_mpi)
endif()

# The scheduler and the renderer, which each accelerator's driver stands under.
file(GLOB sources CONFIGURE_DEPENDS backends/gpu/*.cc backends/gpu/*/*.cc)
add_library(ramie_gpu OBJECT EXCLUDE_FROM_ALL ${sources})
ramie_unite_by_folder(ramie_gpu)
target_link_libraries(ramie_gpu PUBLIC ramie_internal)
if(OpenCL_FOUND)
  ramie_plug_in(opencl backends/opencl ramie ramie_gpu OpenCL::OpenCL)
endif()
if(CUDA_INCLUDE_DIR)
  ramie_plug_in(cuda backends/cuda ramie ramie_gpu ${CMAKE_DL_LIBS})
  target_include_directories(ramie_cuda SYSTEM PUBLIC ${CUDA_INCLUDE_DIR})
endif()
set(ramie_plug_ins ${ramie_plug_ins} PARENT_SCOPE)
