find_package(CLI11 REQUIRED)

add_executable(line_fit line_fit/main.cc)
target_link_libraries(line_fit PRIVATE ramie::ramie)

add_executable(char_lm char_lm/main.cc char_lm/corpus.cc char_lm/progress.cc)
target_link_libraries(char_lm PRIVATE ramie::ramie CLI11::CLI11 fmt::fmt)
target_compile_definitions(char_lm PRIVATE RAMIE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
add_dependencies(char_lm ${ramie_plug_ins})

foreach(example pipelined_training ranker)
  add_executable(${example} ${example}/main.cc)
  target_link_libraries(${example} PRIVATE ramie::ramie CLI11::CLI11 fmt::fmt)
endforeach()

add_executable(fashion_mnist fashion_mnist/main.cc fashion_mnist/dataset.cc)
target_link_libraries(fashion_mnist PRIVATE ramie::ramie CLI11::CLI11 fmt::fmt ZLIB::ZLIB)

foreach(example cart_pole gaussian_process kalman long_sequence predators recommender tensor_parallel vortices)
  add_executable(${example} ${example}/main.cc)
  target_link_libraries(${example} PRIVATE ramie::ramie fmt::fmt)
endforeach()

add_executable(generate generate/main.cc generate/tokenizer.cc)
target_link_libraries(generate PRIVATE ramie::ramie CLI11::CLI11 nlohmann_json::nlohmann_json)

add_executable(cart_pole_export cart_pole/export.cc)
target_link_libraries(cart_pole_export PRIVATE ramie::ramie)

find_package(Eigen3 QUIET)
find_package(BZip2 QUIET)
if(Eigen3_FOUND AND BZip2_FOUND)
  add_library(geometry STATIC pose_graph/graph.cc bundle_adjustment/scene.cc)
  target_include_directories(geometry PUBLIC .)
  target_link_libraries(geometry PUBLIC ramie::ramie fmt::fmt Eigen3::Eigen PRIVATE BZip2::BZip2)
  foreach(example pose_graph bundle_adjustment quadrotor)
    add_executable(${example} ${example}/main.cc)
    target_link_libraries(${example} PRIVATE geometry)
    target_compile_options(${example} PRIVATE -O0)  # Their time is spent in the library.
  endforeach()

  add_executable(quadrotor_export quadrotor/export.cc)
  target_link_libraries(quadrotor_export PRIVATE ramie::ramie)
  target_compile_options(quadrotor_export PRIVATE -O0)
  ramie_export(autopilot GENERATOR quadrotor_export)
  add_executable(quadrotor_from_c quadrotor/fly.c)
  target_link_libraries(quadrotor_from_c PRIVATE autopilot)
endif()
