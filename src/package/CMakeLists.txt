# For FetchContent, with SOURCE_SUBDIR src/package. docs/installing.md shows how.
#
#   tensor::tensor   the implementation as a static library, so the program only includes tensor.h
#   tensor::header   only the headers, for a program that defines TENSOR_IMPLEMENTATION itself
cmake_minimum_required(VERSION 3.18)
project(tensor LANGUAGES C)

get_filename_component(root ../.. ABSOLUTE)
find_package(Threads)

add_library(tensor_header INTERFACE)
add_library(tensor::header ALIAS tensor_header)
target_include_directories(tensor_header SYSTEM INTERFACE "${root}")
target_compile_features(tensor_header INTERFACE c_std_99)
target_link_libraries(tensor_header INTERFACE $<TARGET_NAME_IF_EXISTS:Threads::Threads> $<$<BOOL:${UNIX}>:m>)

file(CONFIGURE OUTPUT tensor.c CONTENT "#define TENSOR_IMPLEMENTATION\n#include \"tensor.h\"\n")
add_library(tensor STATIC EXCLUDE_FROM_ALL "${CMAKE_CURRENT_BINARY_DIR}/tensor.c")
add_library(tensor::tensor ALIAS tensor)
target_link_libraries(tensor PUBLIC tensor::header)
set_target_properties(tensor PROPERTIES POSITION_INDEPENDENT_CODE ON)
