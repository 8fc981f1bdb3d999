target_sources(proteus_objects PRIVATE DiskCache.h)
