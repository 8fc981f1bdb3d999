# A project whose C++ compiler is g++. MISTAKE picks what it does wrong.
cmake_minimum_required(VERSION 3.20)
project(gcc C CXX)
find_package(proteus CONFIG REQUIRED)
# A second search, as from a dependency, is harmless.
find_package(proteus CONFIG REQUIRED)

add_executable(generated ../consumer/generated.cpp)
target_link_libraries(generated PRIVATE proteusFrontend)

if(MISTAKE STREQUAL "compiler")
  add_proteus(generated)
elseif(MISTAKE STREQUAL "option")
  add_proteus(generated FORCE_ALL)
elseif(MISTAKE STREQUAL "target")
  add_proteus(missing)
endif()
