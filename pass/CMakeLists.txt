add_library(ProteusPass MODULE
  ir/Annotations.cpp
  ir/Bind.cpp
  ir/DeviceCode.cpp
  ir/Dispatch.cpp
  frontend/DisplayName.cpp
  ir/Embed.cpp
  frontend/Expressions.cpp
  ir/Extract.cpp
  frontend/Frontend.cpp
  ir/GpuBinary.cpp
  ir/HostFunctions.cpp
  ir/KernelSurvey.cpp
  ir/OriginalCode.cpp
  ir/Launches.cpp
  frontend/Markers.cpp
  ir/NvccBuild.cpp
  frontend/NvccDialect.cpp
  ir/Plugin.cpp
  ir/PtxasFlags.cpp
  frontend/Select.cpp
  frontend/Signatures.cpp
  frontend/Slots.cpp
  ir/Recursion.cpp
  ir/Weaken.cpp)
add_library(proteus::ProteusPass ALIAS ProteusPass)

# Linkers load the plugin too under -flto, and they do not contain Clang.
find_library(PROTEUS_CLANG_LIBRARY clang-cpp HINTS ${LLVM_LIBRARY_DIR}
             NO_DEFAULT_PATH)
if(NOT PROTEUS_CLANG_LIBRARY)
  message(FATAL_ERROR "libclang-cpp.so is not in ${LLVM_LIBRARY_DIR}. "
                      "Install libclang-cpp22-dev.")
endif()
target_link_libraries(ProteusPass PRIVATE proteus_format proteus_llvm LLVM
                      ${PROTEUS_CLANG_LIBRARY} proteus_lz4 proteus_compiler_transforms)
target_include_directories(ProteusPass PRIVATE .)
target_precompile_headers(ProteusPass PRIVATE
  <clang/AST/ASTContext.h> <clang/AST/Attr.h> <clang/AST/ExprCXX.h>
  <llvm/IR/IRBuilder.h> <llvm/IR/Module.h> <llvm/Passes/PassBuilder.h>)
set_target_properties(ProteusPass PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS ProteusPass EXPORT proteus LIBRARY DESTINATION lib)
