# A user's project. With PROTEUS_URL it fetches Proteus instead of finding it.
cmake_minimum_required(VERSION 3.20)
project(consumer C CXX)

if(PROTEUS_URL)
  include(FetchContent)
  FetchContent_Declare(proteus GIT_REPOSITORY ${PROTEUS_URL} GIT_TAG main)
  FetchContent_MakeAvailable(proteus)
else()
  find_package(proteus 0.1 CONFIG REQUIRED)
endif()

add_library(scale STATIC scale.c)
add_proteus(scale)

# Either form of target_link_libraries goes with add_proteus.
add_executable(annotated main.cpp)
add_proteus(annotated)
target_link_libraries(annotated scale)

# Options pass through an interface library, and the runtime through a static one.
add_library(settings INTERFACE)
add_proteus(settings)
add_executable(indirect main.cpp)
target_link_libraries(indirect PRIVATE settings scale)

add_executable(generated generated.cpp)
target_link_libraries(generated PRIVATE proteusFrontend)
add_executable(namespaced generated.cpp)
target_link_libraries(namespaced PRIVATE proteus::proteusFrontend)
