"""The caches, under the name of the module in which cuda.core has them."""

from ._caches import FileStreamProgramCache, InMemoryProgramCache, ProgramCacheResource
from ._programs import make_program_cache_key

__all__ = [
    "FileStreamProgramCache",
    "InMemoryProgramCache",
    "ProgramCacheResource",
    "make_program_cache_key",
]
