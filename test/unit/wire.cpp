// Long strings may go to a sink uncopied, and the bytes stay the same.

#include "format/Wire.h"
#include "Expect.h"

using namespace proteus;

int main() {
  const std::vector<std::string> Texts{"first", std::string(1 << 20, 'a'),
                                       std::string(1 << 17, 'b'), "last"};
  const std::string Whole = wire::encode(Texts);
  EXPECT(wire::decode<std::vector<std::string>>(Whole) == Texts);

  std::string Drained;
  int Uncopied = 0;
  wire::Writer Out([&](std::string_view Part) {
    Uncopied +=
        Part.data() == Texts[1].data() || Part.data() == Texts[2].data();
    Drained += Part;
  });
  Out(Texts);
  EXPECT(Drained + Out.take() == Whole);
  EXPECT(Uncopied == 2);
}
