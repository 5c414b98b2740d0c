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
set_target_properties(ramie PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} LINKER_LANGUAGE CXX)
target_compile_features(ramie PUBLIC cxx_std_20)
target_include_directories(ramie PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(ramie PRIVATE ramie_internal)
target_link_options(ramie PRIVATE LINKER:-Bsymbolic-functions LINKER:--build-id)  # The kernel cache is keyed on the id.

ramie_layer(ramie_base base)
ramie_layer(ramie_tree tree)
ramie_layer(ramie_ir ir)
ramie_layer(ramie_runtime runtime nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
ramie_layer(ramie_compiler compiler)
ramie_layer(ramie_cpu backends/cpu ramie_llvm ramie_onednn PkgConfig::xxhash)
ramie_layer(ramie_array array)
ramie_layer(ramie_ops ops)
ramie_layer(ramie_transforms transforms)
ramie_layer(ramie_spmd spmd)
ramie_layer(ramie_backward backward)
ramie_layer(ramie_io io nlohmann_json::nlohmann_json PkgConfig::xxhash)
ramie_layer(ramie_nn nn)
ramie_layer(ramie_optim optim)
ramie_layer(ramie_embedding embedding nlohmann_json::nlohmann_json)

if(MPI_C_FOUND)
  add_library(ramie_mpi MODULE mpi/network.cc)
  target_link_libraries(ramie_mpi PRIVATE ramie_internal MPI::MPI_C)
  target_compile_definitions(ramie_mpi PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  add_dependencies(ramie ramie_mpi)
endif()

# Eager kernels round after every operation, on every processor, and are worth vectorising.
file(GLOB kernels backends/cpu/kernels/*.cc backends/cpu/tables/*.cc runtime/tables/contents.cc)
set_source_files_properties(${kernels} PROPERTIES COMPILE_OPTIONS "-O3;-ffp-contract=off;-fno-math-errno")
