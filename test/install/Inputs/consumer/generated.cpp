#include <proteus/LLVMIRJitModule.h>
#include <stdio.h>

int main() {
  proteus::LLVMIRJitModule Module{"host",
                                  "define i32 @answer() { ret i32 42 }"};
  printf("generated %d\n", Module.getFunction<int()>("answer").run());
}
