# A whole project that exports a training step with an installed Ramie, and runs it from C.
cmake_minimum_required(VERSION 3.25)
project(cart_pole LANGUAGES C CXX)

find_package(ramie REQUIRED)
add_executable(generator export.cc)
target_link_libraries(generator PRIVATE ramie::ramie)
ramie_export(controller GENERATOR generator)

add_executable(train train.c)
target_link_libraries(train PRIVATE controller)
