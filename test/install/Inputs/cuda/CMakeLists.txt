# A user's project in CMake's CUDA language.
cmake_minimum_required(VERSION 3.20)
project(kernels CXX CUDA)
find_package(proteus CONFIG REQUIRED)

add_executable(annotated kernels.cu)
add_proteus(annotated)

add_executable(forced kernels.cu)
add_proteus(forced FORCE_JIT_ANNOTATE_ALL)

add_executable(automatic kernels.cu)
add_proteus(automatic AUTO)
