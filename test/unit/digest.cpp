// SHA-256 gives the published digests, which name the files of every cache.

#include "support/Digest.h"
#include "Expect.h"

using namespace proteus;

int main() {
  EXPECT(toHex(sha256("")) ==
         "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855");
  EXPECT(toHex(sha256("abc")) ==
         "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  EXPECT(toHex(sha256(
             "abcdbcdecdefdefgefghfghighijhijkijkljklmklmnlmnomnopnopq")) ==
         "248d6a61d20638b8e5c026930c3e6039a33ce45964ff2167f6ecedd419db06c1");
  EXPECT(toHex(sha256(std::string(1000000, 'a'))) ==
         "cdc76e5c9914fb9281a1c7e284d73e67f1809a48a497200e046d39ccc7112cd0");

  std::string Bytes;
  for (int Length = 0; Length < 300; ++Length) {
    EXPECT(fromHex(toHex(sha256(Bytes))) == sha256(Bytes));
    Bytes += static_cast<char>(Length * 37);
  }
  EXPECT(!fromHex("ab") && !fromHex(std::string(64, 'g')));
}
