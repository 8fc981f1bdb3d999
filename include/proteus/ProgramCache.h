// Where Program::compile keeps its results.

#ifndef PROTEUS_PROGRAMCACHE_H
#define PROTEUS_PROGRAMCACHE_H

#include <proteus/ObjectCode.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace proteus {

/// Maps bytes to bytes. There is no test for membership, since an entry may be
/// evicted between the test and the read.
class PROTEUS_EXPORT ProgramCache {
public:
  ProgramCache() = default;
  ProgramCache(const ProgramCache &) = delete;
  ProgramCache &operator=(const ProgramCache &) = delete;
  virtual ~ProgramCache();

  virtual std::optional<std::string> get(std::string_view Key) = 0;
  virtual void set(std::string_view Key, std::string_view Value) = 0;
  /// Throws ErrorKind::MissingKey if there is no such entry.
  virtual void erase(std::string_view Key) = 0;
  /// The number of entries.
  virtual std::size_t size() = 0;
  virtual void clear() = 0;
  /// Releases what the cache holds. Ours throw when used afterwards.
  virtual void close() {}

  /// As get(), but throws ErrorKind::MissingKey.
  std::string at(std::string_view Key);
  /// Stores the bytes of \p Code alone.
  void set(std::string_view Key, const ObjectCode &Code) {
    set(Key, Code.code());
  }
  /// Sets each pair of key and value in turn. It is no transaction.
  template <typename Range> void update(const Range &Pairs) {
    for (const auto &[Key, Value] : Pairs)
      set(Key, Value);
  }
};

namespace detail {
struct MemoryCacheState;
struct FileCacheState;
} // namespace detail

/// Safe on any thread. Past the cap, the least recently used entries go.
class PROTEUS_EXPORT MemoryProgramCache final : public ProgramCache {
public:
  /// \p MaxBytes counts the values, and must be positive.
  explicit MemoryProgramCache(std::optional<std::int64_t> MaxBytes = {});
  ~MemoryProgramCache() override;

  using ProgramCache::set;
  std::optional<std::string> get(std::string_view Key) override;
  void set(std::string_view Key, std::string_view Value) override;
  void erase(std::string_view Key) override;
  std::size_t size() override;
  void clear() override;
  void close() override;

private:
  std::unique_ptr<detail::MemoryCacheState> State;
};

/// The runtime's disk cache: checksummed, shared by threads and processes, and
/// shown by `proteus cache`.
class PROTEUS_EXPORT FileProgramCache final : public ProgramCache {
public:
  /// The defaults are PROTEUS_CACHE_DIR and PROTEUS_CACHE_MAX_SIZE.
  explicit FileProgramCache(const std::string &Folder = {},
                            std::optional<std::int64_t> MaxBytes = {});
  ~FileProgramCache() override;

  using ProgramCache::set;
  std::optional<std::string> get(std::string_view Key) override;
  void set(std::string_view Key, std::string_view Value) override;
  void erase(std::string_view Key) override;
  /// This and clear() leave out the variants and modules in the same folder.
  std::size_t size() override;
  void clear() override;
  void close() override;

private:
  std::unique_ptr<detail::FileCacheState> State;
};

} // namespace proteus

#endif
