# Runs at install time. Job scripts look for the libraries in lib64.

set(prefix "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}")
if(NOT EXISTS "${prefix}/lib64")
  file(CREATE_LINK lib "${prefix}/lib64" SYMBOLIC)
elseif(NOT IS_SYMLINK "${prefix}/lib64")
  foreach(library libproteus.so libProteusPass.so)
    file(CREATE_LINK ../lib/${library} "${prefix}/lib64/${library}" SYMBOLIC)
  endforeach()
endif()
