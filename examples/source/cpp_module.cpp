// Compiles a formula from the command line, and instantiates a template.
//
//   c++ -std=c++17 cpp_module.cpp -IPREFIX/include -LPREFIX/lib -lproteus
//   ./a.out 'x * x + 1'

#include <proteus/CppJitModule.h>

#include <iostream>

int main(int Count, char **Words) try {
  const std::string Formula = Count > 1 ? Words[1] : "x * x";
  proteus::CppJitModule Module{"host", R"(
    extern "C" double f(double x) { return )" +
                                           Formula + R"(; }

    template <int N> double power(double x) { return x * power<N - 1>(x); }
    template <> double power<0>(double) { return 1; })"};

  auto F = Module.getFunction<double(double)>("f");
  std::cout << "f(3) = " << F.run(3) << '\n';

  auto &Power = Module.instantiate("power", "10");
  std::cout << "2 to the power 10 = " << Power.run<double>(2) << '\n';
} catch (const proteus::Error &Failure) {
  std::cerr << Failure.what() << '\n';
  return 1;
}
