// SHA-256, as in FIPS 180-4. Every cache hit hashes its key and its entry, so
// the CPU's SHA extensions are used where they exist.

#include "support/Digest.h"

#include <bit>
#include <cpuid.h>
#include <cstring>
#include <immintrin.h>

namespace proteus {
namespace {

using State = std::array<uint32_t, 8>;
using Compressor = void (*)(State &Hash, const char *Block);

constexpr size_t BlockSize = 64;
constexpr std::string_view HexDigits = "0123456789abcdef";

constexpr State InitialState = {0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a,
                                0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19};

constexpr std::array<uint32_t, 64> RoundConstants = {
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1,
    0x923f82a4, 0xab1c5ed5, 0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3,
    0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174, 0xe49b69c1, 0xefbe4786,
    0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147,
    0x06ca6351, 0x14292967, 0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13,
    0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85, 0xa2bfe8a1, 0xa81a664b,
    0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a,
    0x5b9cca4f, 0x682e6ff3, 0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208,
    0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2};

void compressPortably(State &Hash, const char *Block) {
  using std::rotr;
  std::array<uint32_t, 64> W;
  std::memcpy(W.data(), Block, BlockSize);
  for (size_t I = 0; I < 16; ++I)
    W[I] = __builtin_bswap32(W[I]);
  for (size_t I = 16; I < W.size(); ++I) {
    uint32_t Far = W[I - 15], Near = W[I - 2];
    W[I] = W[I - 16] + (rotr(Far, 7) ^ rotr(Far, 18) ^ (Far >> 3)) + W[I - 7] +
           (rotr(Near, 17) ^ rotr(Near, 19) ^ (Near >> 10));
  }

  State Work = Hash;
  for (size_t I = 0; I < W.size(); ++I) {
    auto [A, B, C, D, E, F, G, H] = Work;
    uint32_t T1 = H + (rotr(E, 6) ^ rotr(E, 11) ^ rotr(E, 25)) +
                  ((E & F) ^ (~E & G)) + RoundConstants[I] + W[I];
    uint32_t T2 = (rotr(A, 2) ^ rotr(A, 13) ^ rotr(A, 22)) +
                  ((A & B) ^ (A & C) ^ (B & C));
    Work = {T1 + T2, A, B, C, D + T1, E, F, G};
  }
  for (size_t I = 0; I < Hash.size(); ++I)
    Hash[I] += Work[I];
}

__m128i loadWords(const void *From) {
  return _mm_loadu_si128(static_cast<const __m128i *>(From));
}

[[gnu::target("sha,sse4.1")]] void compressWithExtensions(State &Hash,
                                                          const char *Block) {
  // The instructions want the state as the words ABEF and CDGH.
  __m128i CDAB = _mm_shuffle_epi32(loadWords(&Hash[0]), 0xb1);
  __m128i EFGH = _mm_shuffle_epi32(loadWords(&Hash[4]), 0x1b);
  const __m128i OldABEF = _mm_alignr_epi8(CDAB, EFGH, 8);
  const __m128i OldCDGH = _mm_blend_epi16(EFGH, CDAB, 0xf0);
  __m128i ABEF = OldABEF, CDGH = OldCDGH;

  const __m128i ByteSwap =
      _mm_set_epi64x(0x0c0d0e0f08090a0b, 0x0405060700010203);
  __m128i W[16];
  for (size_t I = 0; I < 16; ++I) {
    if (I < 4) {
      W[I] = _mm_shuffle_epi8(loadWords(Block + 16 * I), ByteSwap);
    } else {
      __m128i Partial = _mm_add_epi32(_mm_sha256msg1_epu32(W[I - 4], W[I - 3]),
                                      _mm_alignr_epi8(W[I - 1], W[I - 2], 4));
      W[I] = _mm_sha256msg2_epu32(Partial, W[I - 1]);
    }
    __m128i Input = _mm_add_epi32(W[I], loadWords(&RoundConstants[4 * I]));
    CDGH = _mm_sha256rnds2_epu32(CDGH, ABEF, Input);
    ABEF = _mm_sha256rnds2_epu32(ABEF, CDGH, _mm_shuffle_epi32(Input, 0x0e));
  }

  __m128i FEBA = _mm_shuffle_epi32(_mm_add_epi32(ABEF, OldABEF), 0x1b);
  __m128i DCHG = _mm_shuffle_epi32(_mm_add_epi32(CDGH, OldCDGH), 0xb1);
  _mm_storeu_si128(reinterpret_cast<__m128i *>(&Hash[0]),
                   _mm_blend_epi16(FEBA, DCHG, 0xf0));
  _mm_storeu_si128(reinterpret_cast<__m128i *>(&Hash[4]),
                   _mm_alignr_epi8(DCHG, FEBA, 8));
}

bool hasShaExtensions() {
  unsigned A = 0, B = 0, C = 0, D = 0;
  return __get_cpuid_count(7, 0, &A, &B, &C, &D) && (B & bit_SHA);
}

Digest hashWith(Compressor Compress, std::string_view Bytes) {
  const uint64_t BitCount = __builtin_bswap64(uint64_t{Bytes.size()} * 8);
  State Hash = InitialState;
  for (; Bytes.size() >= BlockSize; Bytes.remove_prefix(BlockSize))
    Compress(Hash, &Bytes.front());

  std::array<char, 2 * BlockSize> Tail{};
  Tail[Bytes.copy(Tail.data(), BlockSize)] = '\x80';
  size_t TailSize =
      Bytes.size() + sizeof BitCount < BlockSize ? BlockSize : Tail.size();
  std::memcpy(&Tail[TailSize - sizeof BitCount], &BitCount, sizeof BitCount);
  for (size_t At = 0; At < TailSize; At += BlockSize)
    Compress(Hash, &Tail[At]);

  for (uint32_t &Word : Hash)
    Word = __builtin_bswap32(Word);
  return std::bit_cast<Digest>(Hash);
}

} // namespace

Digest sha256(std::string_view Bytes) {
  static const bool Accelerated = hasShaExtensions();
  return hashWith(Accelerated ? compressWithExtensions : compressPortably,
                  Bytes);
}

Digest sha256Portable(std::string_view Bytes) {
  return hashWith(compressPortably, Bytes);
}

std::string toHex(const Digest &D) {
  std::string Text;
  Text.reserve(2 * D.size());
  for (uint8_t Byte : D) {
    Text += HexDigits[Byte / 16];
    Text += HexDigits[Byte % 16];
  }
  return Text;
}

std::optional<Digest> fromHex(std::string_view Text) {
  Digest D{};
  if (Text.size() != 2 * D.size())
    return std::nullopt;
  for (size_t I = 0; I < Text.size(); ++I) {
    size_t Digit = HexDigits.find(Text[I]);
    if (Digit == std::string_view::npos)
      return std::nullopt;
    D[I / 2] = static_cast<uint8_t>(size_t{D[I / 2]} * 16 + Digit);
  }
  return D;
}

} // namespace proteus
