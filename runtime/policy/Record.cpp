#include "policy/Record.h"

#include "support/Json.h"

namespace proteus {

StoredRecord::StoredRecord(DiskCache &Cache, std::string_view Kind,
                           std::string_view Identity)
    : Cache(Cache), Name(std::string(Kind) + "-" +
                         toHex(sha256(Identity)).substr(0, 32) + ".json"),
      Found(std::make_shared<json::Value>(readRecord(Cache, Name))) {}

void StoredRecord::write(const json::Value &Contents) const {
  const json::Value &Theirs = json::member(*Found, "format");
  const json::Value &Ours = json::member(Contents, "format");
  if (!Ours.is_number() || (Theirs.is_number() && Theirs > Ours))
    return;
  if (std::string Text = json::print(Contents); Text != json::print(*Found))
    Cache.writeRecord(Name, Text);
}

json::Value readRecord(DiskCache &Cache, const std::string &Name) {
  std::optional<std::string> Text = Cache.readRecord(Name);
  if (!Text)
    return {};
  Expected<json::Value> Parsed = json::parse(*Text);
  return Parsed ? std::move(*Parsed) : json::Value();
}

} // namespace proteus
