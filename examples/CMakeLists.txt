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
