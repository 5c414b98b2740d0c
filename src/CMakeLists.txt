# Each folder is an object library, so that a test can link the runtime without the compiler.
function(ramie_layer name folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cc)
  add_library(${name} OBJECT ${sources})
  target_link_libraries(${name} PUBLIC ramie_internal PRIVATE ${ARGN})
  target_compile_options(${name} PRIVATE -fno-semantic-interposition -fvisibility-inlines-hidden)
  target_sources(ramie PRIVATE $<TARGET_OBJECTS:${name}>)
  target_link_libraries(ramie PRIVATE ${ARGN})
endfunction()

add_library(ramie_internal INTERFACE)
target_include_directories(ramie_internal INTERFACE . ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(ramie_internal INTERFACE fmt::fmt Threads::Threads)

add_library(ramie_llvm INTERFACE)
target_include_directories(ramie_llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(ramie_llvm INTERFACE LLVM)

add_library(ramie SHARED)
add_library(ramie::ramie ALIAS ramie)
# Releases keep the source interface, but not the binary one.
set_target_properties(ramie PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR} LINKER_LANGUAGE CXX)
target_compile_features(ramie PUBLIC cxx_std_20)
target_include_directories(ramie PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(ramie PRIVATE ramie_internal)
target_link_options(ramie PRIVATE LINKER:-Bsymbolic-functions LINKER:--build-id)  # The kernel cache is keyed on the id.

ramie_layer(ramie_base base ${CMAKE_DL_LIBS})
ramie_layer(ramie_tree tree)
ramie_layer(ramie_ir ir)
ramie_layer(ramie_runtime runtime nlohmann_json::nlohmann_json)
ramie_layer(ramie_compiler compiler PkgConfig::xxhash)
ramie_layer(ramie_cpu backends/cpu ramie_llvm ramie_onednn)
target_include_directories(ramie_cpu SYSTEM PRIVATE ${lapack_INCLUDE_DIRS})
ramie_layer(ramie_opencl backends/opencl OpenCL::OpenCL PkgConfig::clblast)
ramie_layer(ramie_array array)
ramie_layer(ramie_ops ops)
ramie_layer(ramie_transforms transforms)
ramie_layer(ramie_stats stats)
ramie_layer(ramie_spmd spmd)
ramie_layer(ramie_backward backward)
ramie_layer(ramie_io io nlohmann_json::nlohmann_json PkgConfig::xxhash)
ramie_layer(ramie_nn nn)
ramie_layer(ramie_optim optim)
ramie_layer(ramie_embedding embedding nlohmann_json::nlohmann_json)
ramie_layer(ramie_tabular tabular nlohmann_json::nlohmann_json PkgConfig::xxhash)

# The library loads these from its own folder, when it first needs them.
function(ramie_plug_in name library)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cc)
  add_library(ramie_${name} MODULE ${sources})
  target_link_libraries(ramie_${name} PRIVATE ramie_internal ${library})
  add_dependencies(ramie ramie_${name})
  set(ramie_plug_ins ${ramie_plug_ins} ramie_${name} PARENT_SCOPE)
endfunction()

ramie_plug_in(lapack PkgConfig::lapack)
if(MPI_C_FOUND)
  ramie_plug_in(mpi MPI::MPI_C)
  target_compile_definitions(ramie_mpi PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
endif()
set(ramie_plug_ins ${ramie_plug_ins} PARENT_SCOPE)

# Eager kernels round after every operation, on every processor, and are worth vectorising.
file(GLOB kernels backends/cpu/kernels/*.cc backends/cpu/tables/*.cc runtime/tables/contents.cc)
set_source_files_properties(${kernels} PROPERTIES COMPILE_OPTIONS "-O3;-ffp-contract=off;-fno-math-errno")
