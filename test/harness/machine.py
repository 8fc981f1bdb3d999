"""Finds what this machine offers to the tests."""

import os
import shutil
import subprocess
from pathlib import Path


def output_of(*command: str) -> str:
    """Returns what the command prints, or nothing if it is missing or fails."""
    try:
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return ""


def built_with_cuda(prefix: Path) -> bool:
    return "cuda_major=0" not in (prefix / "lib/pkgconfig/proteus.pc").read_text().splitlines()


def built_with_cuda_12(prefix: Path) -> bool:
    return "cuda_major=12" in (prefix / "lib/pkgconfig/proteus.pc").read_text().splitlines()


def cuda_home() -> Path | None:
    roots = [os.environ.get(name) for name in ("PROTEUS_CUDA_HOME", "CUDA_HOME", "CUDA_PATH")]
    if nvcc := shutil.which("nvcc"):
        roots.append(str(Path(nvcc).resolve().parent.parent))
    roots.append("/usr/local/cuda")
    return next((Path(root) for root in roots if root and Path(root, "bin/ptxas").exists()), None)


def gpu_architecture() -> str | None:
    """Returns the first GPU's architecture, such as sm_90."""
    found = output_of("nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader").split()
    return "sm_" + found[0].replace(".", "") if found else None


def clang_has_library(clang: str, name: str) -> bool:
    beside = Path(clang).resolve().parent.parent / "lib" / name
    return beside.exists() or os.path.isabs(output_of(clang, f"-print-file-name={name}"))
