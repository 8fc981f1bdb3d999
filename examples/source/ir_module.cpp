// Writes the LLVM IR for a polynomial, and runs it.
//
//   c++ -std=c++17 ir_module.cpp -IPREFIX/include -LPREFIX/lib -lproteus

#include <proteus/LLVMIRJitModule.h>

#include <iostream>
#include <sstream>
#include <vector>

static std::string horner(const std::vector<int> &Coefficients) {
  std::ostringstream IR;
  IR << "define i32 @polynomial(i32 %x) {\n  %sum0 = add i32 0, 0\n";
  for (size_t I = 0; I != Coefficients.size(); ++I)
    IR << "  %product" << I << " = mul i32 %sum" << I << ", %x\n"
       << "  %sum" << I + 1 << " = add i32 %product" << I << ", "
       << Coefficients[I] << '\n';
  IR << "  ret i32 %sum" << Coefficients.size() << "\n}\n";
  return IR.str();
}

int main() try {
  proteus::LLVMIRJitModule Module{"host", horner({2, 3, 4})};
  std::cout << "2x^2 + 3x + 4 at 10 = "
            << Module.getFunction<int(int)>("polynomial").run(10) << '\n';
} catch (const proteus::Error &Failure) {
  std::cerr << Failure.what() << '\n';
  return 1;
}
