// The store's operations, and its limits in small and large caches.

#include "../cache/Inputs/Fixture.h"

#include <fcntl.h>
#include <sys/stat.h>

using namespace proteus;
using namespace proteus::cache;
namespace fs = std::filesystem;

constexpr uint64_t EntryBytes = 180;

static uint64_t bytesOnDisk(const Store &Entries) {
  uint64_t Bytes = 0;
  for (const auto &Item : fs::recursive_directory_iterator(Entries.path()))
    Bytes += Item.is_regular_file() ? Item.file_size() : 0;
  return Bytes;
}

static void fill(const Store &Entries, int From, int To) {
  for (int I = From; I < To; ++I)
    EXPECT(Entries.set(key(I), value(I)));
}

static void testOperations() {
  const Store Entries("missing/parents/cache/");
  EXPECT(!hits(Entries, 1) && *Entries.size() == Usage{} && Entries.clear());
  EXPECT(!*Entries.erase(key(1)) && !fs::exists("missing"));

  EXPECT(Entries.set(key(1), "old"));
  fill(Entries, 1, 4);
  EXPECT(hits(Entries, 1) && *Entries.size() == Usage{3 * EntryBytes, 3});
  EXPECT(Entries.list()->front().Key == key(1));
  EXPECT(*Entries.erase(key(1)) && !hits(Entries, 1));
  EXPECT(Entries.clear()->Entries == 2 && bytesOnDisk(Entries) == 0);
}

static void testEveryDamage() {
  const Store Entries("damage");
  fill(Entries, 1, 3);
  const std::string Path = Entries.pathOf(key(1));
  const std::string Sound = *readFile(Path);
  auto MissesWith = [&](const std::string &Bytes) {
    fs::resize_file(Path, 0);
    Descriptor File(open(Path.c_str(), O_WRONLY));
    return writeAll(File.get(), Bytes) && !hits(Entries, 1);
  };
  for (size_t At = 0; At < Sound.size(); ++At) {
    std::string Flipped = Sound;
    Flipped[At] ^= 1 << At % 8;
    EXPECT(MissesWith(Flipped) && MissesWith(Sound.substr(0, At)));
  }
  EXPECT(MissesWith(Sound + "x"));
  EXPECT(MissesWith(*readFile(Entries.pathOf(key(2)))));
  EXPECT(!MissesWith(Sound));
}

static void testExactOrder() {
  const Store Entries("small", {3 * EntryBytes, 100});
  fill(Entries, 0, 3);
  EXPECT(hits(Entries, 0) && Entries.examine(key(1)));
  fill(Entries, 3, 4);
  EXPECT(!hits(Entries, 1));
  EXPECT(hits(Entries, 0) && hits(Entries, 2) && hits(Entries, 3));

  EXPECT(Entries.set(key(0), value(0, 3 * EntryBytes)));
  EXPECT(!hits(Entries, 0) && Entries.size()->Entries == 2);
}

static void testLimitHoldsThroughout() {
  const Store Entries("medium", {20000, 1000});
  for (int I = 0; I < 300; ++I) {
    fill(Entries, I, I + 1);
    EXPECT(bytesOnDisk(Entries) <= 20000 && hits(Entries, 0));
    // The ledger is rebuilt when it is damaged or lost.
    if (I == 150)
      EXPECT(writeFile("medium/proteus.ledger", std::string(4000, 'x')));
    if (I == 200)
      EXPECT(fs::remove("medium/proteus.ledger"));
  }
  EXPECT(bytesOnDisk(Entries) > 17000);
}

static void testSampledOrder() {
  const Store Entries("large", {UINT64_MAX, 3000});
  fill(Entries, 0, 3000);
  for (int I = 0; I < 100; ++I)
    EXPECT(hits(Entries, I));
  fill(Entries, 3000, 3600);
  EXPECT(Entries.size()->Entries <= 3000 && Entries.size()->Entries > 2900);
  for (int I = 0; I < 100; ++I)
    EXPECT(hits(Entries, I) && hits(Entries, 2900 + I));

  const Store Lowered("large", {UINT64_MAX, 10});
  fill(Lowered, 4000, 4001);
  EXPECT(Lowered.size()->Entries == 10 && hits(Lowered, 2999));
}

static void testManyWriters() {
  const Store Entries("many", {UINT64_MAX, 20});
  std::vector<pid_t> Writers(8);
  for (int I = 0; I < 8; ++I)
    Writers[I] = inChild([&] { fill(Entries, 100 * I, 100 * I + 60); });
  for (pid_t Writer : Writers)
    EXPECT(succeeds(Writer));
  EXPECT(Entries.size()->Entries <= 20 && leftovers(Entries) == 0);
}

static void testOtherFilesStay() {
  const Store Entries("mixed", {UINT64_MAX, 1});
  fill(Entries, 0, 1);
  const std::string Others[] = {"mixed/notes.txt", "mixed/00/a.entry",
                                Entries.pathOf(key(0)) + ".bak",
                                "mixed/pending/my.1.draft"};
  for (const std::string &Path : Others) {
    EXPECT(writeFile(Path, "mine"));
    fs::last_write_time(Path, fs::last_write_time(Path) - std::chrono::days(9));
  }
  fill(Entries, 1, 5);
  EXPECT(Entries.clear()->Entries == 1);
  for (const std::string &Path : Others)
    EXPECT(fs::exists(Path));
}

int main() {
  umask(022);
  testOperations();
  testEveryDamage();
  testExactOrder();
  testLimitHoldsThroughout();
  testSampledOrder();
  testManyWriters();
  testOtherFilesStay();
}
