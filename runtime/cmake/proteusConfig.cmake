# Read by find_package(proteus). Defines add_proteus, and each target both with
# and without the proteus:: prefix.

if(CMAKE_VERSION VERSION_LESS 3.20)
  set(proteus_FOUND FALSE)
  set(proteus_NOT_FOUND_MESSAGE "Proteus needs CMake 3.20 or later.")
  return()
endif()

cmake_policy(VERSION 3.20)
include(${CMAKE_CURRENT_LIST_DIR}/proteusTargets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/AddProteus.cmake)

foreach(_proteus_target proteus proteusFrontend ProteusPass)
  if(NOT TARGET ${_proteus_target})
    add_library(${_proteus_target} ALIAS proteus::${_proteus_target})
  endif()
endforeach()
unset(_proteus_target)

get_target_property(PROTEUS_ENABLE_CUDA proteus::proteus
                    INTERFACE_COMPILE_DEFINITIONS)
if(PROTEUS_ENABLE_CUDA MATCHES "^PROTEUS_ENABLE_CUDA=")
  set(PROTEUS_ENABLE_CUDA ON)
else()
  set(PROTEUS_ENABLE_CUDA OFF)
endif()
