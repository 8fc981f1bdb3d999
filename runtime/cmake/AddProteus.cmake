# add_proteus(TARGET [AUTO] [FORCE_JIT_ANNOTATE_ALL])
#
# Compiles the C, C++ and CUDA sources of TARGET with the Proteus pass and links
# it with the runtime. FORCE_JIT_ANNOTATE_ALL treats every kernel as annotated.
# AUTO does too, and turns on the adaptive modes for them.
function(add_proteus target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "AUTO;FORCE_JIT_ANNOTATE_ALL" "" "")
  if(arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "add_proteus: unknown argument "
      "${arg_UNPARSED_ARGUMENTS}. The options are AUTO and FORCE_JIT_ANNOTATE_ALL.")
  endif()
  if(NOT TARGET ${target})
    message(FATAL_ERROR "add_proteus: there is no target named ${target}. "
                        "Call it after add_executable or add_library.")
  endif()
  _proteus_plugin_languages(${target} languages)

  set(plugin $<TARGET_FILE:proteus::ProteusPass>)
  # The depfile entry recompiles the sources when Proteus changes.
  set(options "-fpass-plugin=${plugin}"
              "SHELL:-Xclang \"-fdepfile-entry=${plugin}\"")
  # Under -save-temps, a plain -mllvm would reach the assembler too, which does
  # not load the plugin.
  if(arg_AUTO)
    list(APPEND options "SHELL:-Xclang -mllvm -Xclang -proteus-auto")
  endif()
  if(arg_FORCE_JIT_ANNOTATE_ALL)
    list(APPEND options
         "SHELL:-Xclang -mllvm -Xclang -force-proteus-jit-annotate-all")
  endif()

  get_target_property(type ${target} TYPE)
  set(scope PRIVATE)
  if(type STREQUAL "INTERFACE_LIBRARY")
    set(scope INTERFACE)
  endif()
  foreach(option IN LISTS options)
    target_compile_options(${target} ${scope}
                           "$<$<COMPILE_LANGUAGE:${languages}>:${option}>")
  endforeach()

  # target_link_libraries would force its plain or its keyword form on the
  # project's other calls for this target.
  if(scope STREQUAL "PRIVATE")
    set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES proteus::proteus)
  endif()
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES
               proteus::proteus)

  # Inside the user's build, these must be built first.
  add_dependencies(${target} proteus::ProteusPass proteus::proteus-compiler)
endfunction()

# Sets `result` to the languages, with commas between, whose compiler can load
# the pass, and reports sources of the target in any other language.
function(_proteus_plugin_languages target result)
  get_target_property(sources ${target} SOURCES)
  set(usable)
  set(unusable)
  foreach(language C CXX CUDA)
    set(compiler
        "${CMAKE_${language}_COMPILER_ID} ${CMAKE_${language}_COMPILER_VERSION}")
    list(JOIN CMAKE_${language}_SOURCE_FILE_EXTENSIONS "|" endings)
    string(REPLACE "+" "\\+" endings "${endings}")
    if(compiler MATCHES "^Clang 22\\.")
      list(APPEND usable ${language})
    elseif(endings AND sources MATCHES "\\.(${endings})(;|$)")
      string(APPEND unusable "\nThe ${language} compiler is ${compiler}: set "
                             "CMAKE_${language}_COMPILER to Clang 22.")
    endif()
  endforeach()

  if(NOT usable)
    message(FATAL_ERROR "add_proteus: only Clang 22 can load the pass. For the "
      "source APIs alone, link ${target} with proteusFrontend instead.${unusable}")
  elseif(unusable)
    message(WARNING "add_proteus: some sources of ${target} will not be "
                    "specialized.${unusable}")
  endif()
  list(JOIN usable "," usable)
  set(${result} ${usable} PARENT_SCOPE)
endfunction()
