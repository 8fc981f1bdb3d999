// Keeps what PROTEUS_AUTO or PROTEUS_TUNE has learned in the cache folder.

#ifndef PROTEUS_POLICY_RECORD_H
#define PROTEUS_POLICY_RECORD_H

#include "cache/DiskCache.h"
#include "support/JsonFwd.h"

namespace proteus {

/// Each user of a record checks its "format" member.
class StoredRecord {
public:
  /// The file is named by \p Kind and a digest of \p Identity.
  StoredRecord(DiskCache &Cache, std::string_view Kind,
               std::string_view Identity);

  const std::string &name() const { return Name; }
  /// Null if there was no readable file.
  const json::Value &found() const { return *Found; }

  /// Leaves alone a file of a newer format than that of \p Contents.
  void write(const json::Value &Contents) const;

private:
  DiskCache &Cache;
  std::string Name;
  std::shared_ptr<const json::Value> Found;
};

/// Null unless the record \p Name holds JSON.
json::Value readRecord(DiskCache &Cache, const std::string &Name);

} // namespace proteus

#endif
