// usage: build TARGET FILE [ARGUMENT...]
// Compiles a module, with nvcc if TARGET ends in "+nvcc", and prints what its
// function "value" returns, or the error.

#include "Cases.h"

#include <proteus/CppJitModule.h>

using namespace proteus;

int main(int Count, char **Words) try {
  const std::string Way = Words[1], Target = Way.substr(0, Way.find('+'));
  CppJitModule Module{Target, readText(Words[2]),
                      std::vector<std::string>(Words + 3, Words + Count),
                      has(Way, "+nvcc") ? CppJitCompilerBackend::Nvcc
                                        : CppJitCompilerBackend::Clang};
  Module.compile();
  if (Target != "cuda")
    printf("value %d\n", Module.getFunction<int()>("value").run());
} catch (const Error &Thrown) {
  printf("threw: %s\n", Thrown.what());
}
