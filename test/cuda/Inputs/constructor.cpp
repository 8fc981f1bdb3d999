// Clang registers a file's kernels after that file's own constructors have run,
// so a launch before main must come from a file that is linked later.

int launchBeforeMain();
int FromConstructor = launchBeforeMain();
