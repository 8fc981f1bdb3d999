# The Python package. In a wheel, its folder is the prefix of an install. In a
# build tree it is python/proteus, where links give it the same layout.

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG QUIET)
if(NOT nanobind_FOUND)
  message(FATAL_ERROR "nanobind was not found. Install it with "
                      "`${Python_EXECUTABLE} -m pip install nanobind`.")
endif()

nanobind_add_module(proteus_python NB_SUPPRESS_WARNINGS NB_DOMAIN proteus
  Arguments.cpp
  HostCall.cpp
  Interruptible.cpp
  Kernels.cpp
  Modules.cpp
  Native.cpp
  Options.cpp
  Programs.cpp)
target_link_libraries(proteus_python PRIVATE proteus proteus_base)
target_compile_definitions(proteus_python PRIVATE PROTEUS_VERSION="${PROJECT_VERSION}")
set(package ${PROJECT_BINARY_DIR}/python/proteus)
set_target_properties(proteus_python PROPERTIES
  OUTPUT_NAME _native
  LIBRARY_OUTPUT_DIRECTORY ${package}
  BUILD_RPATH_USE_ORIGIN ON
  INSTALL_RPATH $ORIGIN/lib)

file(GLOB sources CONFIGURE_DEPENDS proteus/*.py proteus/*.pyi proteus/py.typed)
if(SKBUILD)
  include(wheel/Wheel.cmake)
  return()
endif()
file(MAKE_DIRECTORY ${package})
# The tests run the interpreter that the package was built for.
file(WRITE ${PROJECT_BINARY_DIR}/python/interpreter ${Python_EXECUTABLE})
foreach(target IN LISTS sources ITEMS ../../bin ../../include ../../lib ../../libexec)
  cmake_path(GET target FILENAME name)
  file(CREATE_LINK ${target} ${package}/${name} SYMBOLIC)
endforeach()
