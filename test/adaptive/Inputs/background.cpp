#include "Expect.h"

#include <dlfcn.h>
#include <string_view>
#include <sys/wait.h>
#include <unistd.h>

#ifdef LIBRARY
extern "C" __attribute__((annotate("jit", 1))) int inLibrary(int K) {
  return K;
}
#else
/// True in a variant only.
__attribute__((noinline, annotate("jit", 1))) bool folded(int K) {
  return __builtin_constant_p(K);
}

static void untilSpecialized(int K) {
  alarm(120);
  while (!folded(K))
    usleep(1000);
}

int main(int, char **Words) {
  std::string_view Mode = Words[1];
  if (Mode == "once") {
    folded(1);
  } else if (Mode == "fork") {
    EXPECT(!folded(1));
    pid_t Child = fork();
    untilSpecialized(1);
    int Status = 0;
    EXPECT(Child == 0 || (wait(&Status) == Child && Status == 0));
  } else if (Mode == "close") {
    void *Library = dlopen("./library.so", RTLD_NOW);
    EXPECT(reinterpret_cast<int (*)(int)>(dlsym(Library, "inLibrary"))(4) == 4);
    dlclose(Library);
    // With one worker, the second of these comes after the library's.
    untilSpecialized(1);
    untilSpecialized(2);
  } else {
    EXPECT(!folded(1) && !folded(2));
    untilSpecialized(1);
    untilSpecialized(2);
  }
}
#endif
