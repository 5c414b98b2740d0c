# A whole project that uses an installed Ramie.
cmake_minimum_required(VERSION 3.25)
project(line_fit LANGUAGES CXX)

find_package(ramie REQUIRED)
add_executable(line_fit main.cc)
target_link_libraries(line_fit PRIVATE ramie::ramie)
