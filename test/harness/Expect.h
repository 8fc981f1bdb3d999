// The one assertion of the test programs, in C, C++ and CUDA. Unlike assert, it
// stays under NDEBUG. It is not named CHECK, which FileCheck reads.

#ifndef PROTEUS_TEST_EXPECT_H
#define PROTEUS_TEST_EXPECT_H

#include <stdio.h>
#include <stdlib.h>

#define EXPECT(...)                                                            \
  do {                                                                         \
    if (!(__VA_ARGS__)) {                                                      \
      fprintf(stderr, "%s:%d: expected %s\n", __FILE__, __LINE__,              \
              #__VA_ARGS__);                                                   \
      fflush(NULL);                                                            \
      _Exit(1);                                                                \
    }                                                                          \
  } while (0)

#endif
