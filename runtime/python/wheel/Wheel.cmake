# What a wheel needs beyond the rules of an install.

install(TARGETS proteus_python LIBRARY DESTINATION .)
install(FILES ${sources} DESTINATION .)
foreach(name IN ITEMS proteus proteus-nvcc)
  install(PROGRAMS wheel/command DESTINATION ${SKBUILD_SCRIPTS_DIR} RENAME ${name})
endforeach()

# The plugin must use the libraries of the Clang that loads it, but auditwheel
# would give it private copies of any that it names. So it names none, and is
# loaded through another plugin, which takes its place.
function(unlink_llvm target property)
  get_property(libraries TARGET ${target} PROPERTY ${property})
  list(REMOVE_ITEM libraries LLVM ${PROTEUS_CLANG_LIBRARY})
  set_property(TARGET ${target} PROPERTY ${property} ${libraries})
  foreach(library IN LISTS libraries)
    if(TARGET ${library} AND library MATCHES ^proteus_)
      unlink_llvm(${library} INTERFACE_LINK_LIBRARIES)
    endif()
  endforeach()
endfunction()
unlink_llvm(ProteusPass LINK_LIBRARIES)
set_target_properties(ProteusPass PROPERTIES INSTALL_RPATH_USE_LINK_PATH OFF)

add_library(proteus_plugin_loader MODULE ${PROJECT_SOURCE_DIR}/pass/WheelLoader.cpp)
target_link_libraries(proteus_plugin_loader PRIVATE proteus_llvm ${CMAKE_DL_LIBS})
target_compile_definitions(proteus_plugin_loader PRIVATE
  LLVM_DISABLE_ABI_BREAKING_CHECKS_ENFORCING
  PROTEUS_CLANG_SONAME="libclang-cpp.so.${LLVM_VERSION_MAJOR}.${LLVM_VERSION_MINOR}")
install(CODE [[
  set(lib $ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/lib)
  file(RENAME ${lib}/libProteusPass.so ${lib}/libProteusPassBody.so)]])
install(FILES $<TARGET_FILE:proteus_plugin_loader> DESTINATION lib
        RENAME libProteusPass.so)

# A wheel has no links, and a copy of a command would not find its prefix.
install(CODE [[
  set(link $ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/lib/proteus/bin/nvcc)
  if(IS_SYMLINK ${link})
    file(READ_SYMLINK ${link} target)
    file(REMOVE ${link})
    file(WRITE ${link} "#!/bin/sh\nexec \"$(dirname \"$0\")/${target}\" \"$@\"\n")
    file(CHMOD ${link} PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ
         GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
  endif()]])
