# It measures an internal class, so it is built with the project, on request.
add_executable(cache-benchmark EXCLUDE_FROM_ALL scaling.cpp)
target_link_libraries(cache-benchmark PRIVATE proteus_runtime)
