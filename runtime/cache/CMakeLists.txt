target_sources(proteus_objects PRIVATE Claim.cpp DiskCache.cpp Entry.cpp
               Eviction.cpp Folder.cpp Ledger.cpp Pending.cpp Shard.cpp Store.cpp)
