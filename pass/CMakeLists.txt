# proteus_add_pass_part(NAME USES target... SOURCES file...)
#
# Makes the folder NAME into the objects proteus_pass_NAME. They are no archive,
# since nothing but Clang calls into them.
function(proteus_add_pass_part name)
  cmake_parse_arguments(PARSE_ARGV 1 part "" "" "USES;SOURCES")
  add_library(proteus_pass_${name} OBJECT ${part_SOURCES})
  list(TRANSFORM part_USES PREPEND proteus_)
  target_link_libraries(proteus_pass_${name} PUBLIC ${part_USES})
endfunction()

# What the two halves share: SourceFacts.h.
add_library(proteus_pass INTERFACE)
target_include_directories(proteus_pass INTERFACE .)
target_link_libraries(proteus_pass INTERFACE proteus_llvm LLVM)

add_subdirectory(frontend)
add_subdirectory(ir)

add_library(ProteusPass MODULE)
add_library(proteus::ProteusPass ALIAS ProteusPass)

# Linkers load the plugin too under -flto, and they do not contain Clang.
find_library(PROTEUS_CLANG_LIBRARY clang-cpp HINTS ${LLVM_LIBRARY_DIR}
             NO_DEFAULT_PATH)
if(NOT PROTEUS_CLANG_LIBRARY)
  message(FATAL_ERROR "libclang-cpp.so is not in ${LLVM_LIBRARY_DIR}. "
                      "Install libclang-cpp22-dev.")
endif()
target_link_libraries(ProteusPass PRIVATE proteus_pass_frontend proteus_pass_ir
                      ${PROTEUS_CLANG_LIBRARY})
set_target_properties(ProteusPass PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS ProteusPass EXPORT proteus LIBRARY DESTINATION lib)
