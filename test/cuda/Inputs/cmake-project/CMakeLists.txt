cmake_minimum_required(VERSION 3.20)
project(Squares LANGUAGES CXX CUDA)

find_package(proteus CONFIG REQUIRED)

add_executable(squares squares.cu)
target_compile_features(squares PRIVATE cuda_std_17)
target_include_directories(squares PRIVATE ../../../harness)
add_proteus(squares FORCE_JIT_ANNOTATE_ALL)
