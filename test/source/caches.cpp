// The two caches as maps. They work in a host-only build too.
// RUN: %plain_cxx -std=c++17 %s -o caches %link
// RUN: ./caches
// RUN: %proteus cache list | FileCheck %s
// CHECK: program

#include "Inputs/Cases.h"

#include <proteus/Program.h>

#include <thread>

using namespace proteus;

static void isAMap(ProgramCache &Cache) {
  const std::string Binary("a\0b", 3);
  EXPECT(!Cache.get("a") && Cache.size() == 0);
  EXPECT_THROWS(MissingKey, "no entry", Cache.at("a"));
  EXPECT_THROWS(MissingKey, "no entry", Cache.erase("a"));
  Cache.set(Binary, "old");
  Cache.set(Binary, Binary);
  Cache.update(std::map<std::string, std::string>{{"a", ""}, {"b", "2"}});
  writeText("value", "3");
  Cache.set("c", ObjectCode::fromFile(ObjectKind::Cubin, "value"));
  writeText("value", "changed");
  EXPECT(Cache.size() == 4 && Cache.at(Binary) == Binary &&
         Cache.at("a").empty() && Cache.at("c") == "3");
  Cache.erase("b");
  EXPECT(!Cache.get("b") && Cache.size() == 3);
  Cache.clear();

  std::vector<std::thread> Threads;
  for (char Fill : {'x', 'y', 'z'})
    Threads.emplace_back([&, Fill] {
      for (int Round = 0; Round != 20; ++Round) {
        Cache.set("shared", std::string(1000, Fill));
        std::string Read = Cache.at("shared");
        EXPECT(Read == std::string(1000, Read[0]));
      }
    });
  for (std::thread &Thread : Threads)
    Thread.join();
  EXPECT(Cache.size() == 1);
  Cache.close();
  EXPECT_THROWS(Runtime, "closed", Cache.get("shared"));
}

/// \p Cache has room for 35,000 bytes.
static void evictsLeastRecentlyUsed(ProgramCache &Cache) {
  for (const char *Key : {"a", "b", "c", "d"}) {
    Cache.set(Key, std::string(10000, *Key));
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    EXPECT(Cache.get("a"));
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  EXPECT(!Cache.get("b") && Cache.get("d"));
  Cache.set("huge", std::string(40000, 'h'));
  EXPECT(!Cache.get("huge"));
}

int main() {
  MemoryProgramCache Memory, SmallMemory(35000);
  FileProgramCache Files("deep/folder"), SmallFiles("small", 35000);
  isAMap(Memory);
  isAMap(Files);
  evictsLeastRecentlyUsed(SmallMemory);
  evictsLeastRecentlyUsed(SmallFiles);
  EXPECT(SmallMemory.size() == 0);
  EXPECT(FileProgramCache("deep/folder").get("shared"));
  EXPECT_THROWS(InvalidArgument, "positive", MemoryProgramCache(0));
  EXPECT_THROWS(InvalidArgument, "positive", FileProgramCache("folder", -1));
  EXPECT_THROWS(Runtime, "value",
                FileProgramCache("value/below").set("a", "1"));
  FileProgramCache().set("a", "1");
}
