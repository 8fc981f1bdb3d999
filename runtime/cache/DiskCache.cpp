#include "cache/DiskCache.h"

#include "cache/Claim.h"
#include "cache/Pending.h"
#include "format/Wire.h"
#include "support/Fork.h"
#include "support/Resources.h"

#include <algorithm>

namespace proteus {

cache::Store storeFor(const Options &Opts) {
  return cache::Store(Opts.CacheDir, {Opts.CacheMaxSize, Opts.CacheMaxEntries},
                      Opts.CacheShared ? cache::Audience::Group
                                       : cache::Audience::User);
}

DiskCache::DiskCache(const Options &Opts, Log &Messages)
    : Entries(storeFor(Opts)), Enabled(Opts.UseStoredCache),
      Messages(Messages) {}

void DiskCache::report(const Failure &Why) {
  Messages.fail(
      "disk cache",
      "disk cache: " + Why.Message + "; " +
          std::string(cureForShortage(Why.Message).value_or(CacheCure)),
      "what is not cached is compiled again in each run");
}

void DiskCache::noteRead(std::string Name) {
  // Later files are not needed while the program starts.
  constexpr size_t MostNoted = 2048;
  if (auto Lock = lockRuntime(); Read.size() < MostNoted)
    Read.push_back(std::move(Name));
}

std::vector<std::string> DiskCache::namesRead() const {
  auto Lock = lockRuntime();
  return Read;
}

std::optional<CacheEntry> DiskCache::load(const Digest &Key) {
  if (!Enabled)
    return std::nullopt;
  Expected<std::optional<std::string>> Found = Entries.get(Key);
  if (!Found) {
    report(Found.failure());
    return std::nullopt;
  }
  const std::optional<std::string> &Value = *Found;
  if (Value)
    noteRead(toHex(Key));
  return Value ? wire::decode<CacheEntry>(*Value) : std::nullopt;
}

void DiskCache::store(const Digest &Key, const CacheEntry &Entry) {
  if (!Enabled)
    return;
  if (Status Stored = Entries.set(Key, wire::encode(Entry)); !Stored)
    report(Stored.failure());
}

Expected<CacheEntry>
DiskCache::loadOrBuild(const Digest &Key,
                       const std::function<Expected<CacheEntry>()> &Build) {
  if (!Enabled)
    return Build();
  if (std::optional<CacheEntry> Entry = load(Key))
    return std::move(*Entry);

  std::optional<cache::Claim> Lock;
  if (Expected<cache::Folder> Root = Entries.createRoot()) {
    Lock.emplace(*Root, Key);
    if (std::optional<CacheEntry> Entry = load(Key))
      return std::move(*Entry);
  }
  Expected<CacheEntry> Built = Build();
  if (Built)
    store(Key, *Built);
  return Built;
}

std::optional<cache::Folder> DiskCache::openRecords() {
  if (!Enabled)
    return std::nullopt;
  Expected<cache::Folder> Opened = Entries.openRoot();
  if (Opened)
    Opened = Opened->openChild(RecordFolder);
  if (Opened)
    return std::move(*Opened);
  report(Opened.failure());
  return std::nullopt;
}

std::optional<std::string> DiskCache::readRecord(const std::string &Name) {
  std::optional<cache::Folder> Records = openRecords();
  if (!Records)
    return std::nullopt;
  Expected<std::optional<std::string>> Text = Records->read(Name);
  if (Text && *Text)
    noteRead(Name);
  if (Text)
    return std::move(*Text);
  report(Text.failure());
  return std::nullopt;
}

void DiskCache::writeRecord(const std::string &Name, std::string_view Text) {
  if (!Enabled)
    return;
  Expected<cache::Folder> Root = Entries.createRoot();
  Status Written =
      Root ? cache::publish(*Root, RecordFolder, Name, Text) : Root.failure();
  if (!Written)
    report(Written.failure());
}

void DiskCache::updateRecord(const std::string &Name,
                             const cache::Edit &Change) {
  if (!Enabled)
    return;
  Expected<cache::Folder> Root = Entries.createRoot();
  Status Updated =
      Root ? cache::update(*Root, RecordFolder, Name, Change) : Root.failure();
  if (!Updated)
    report(Updated.failure());
}

std::vector<std::string> DiskCache::listRecords() {
  std::optional<cache::Folder> Records = openRecords();
  if (!Records)
    return {};
  std::vector<std::string> Names = Records->list();
  std::ranges::sort(Names);
  return Names;
}

Expected<size_t> DiskCache::clearRecords() {
  std::optional<cache::Folder> Records = openRecords();
  if (!Records)
    return 0;
  const std::vector<std::string> Names = Records->list();
  for (const std::string &Name : Names)
    if (!Records->remove(Name) && errno != ENOENT)
      return systemFailure("remove", Records->path() + "/" + Name);
  return Names.size();
}

} // namespace proteus
