# Sourced by examples/run, test/run and .ci/run: installs packages and builds.
#
#   BUILD_DIR   where to build; by default, build in the repository

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$(realpath -m "${BUILD_DIR:-$root/build}")

# Clang links CUDA programs through a wrapper that is in clang-tools.
build_packages=(clang-22 clang-tools-22 llvm-22-dev libclang-22-dev libclang-cpp22-dev
  lld-22 libzstd-dev liblz4-dev nettle-dev nlohmann-json3-dev cmake ninja-build g++)
test_packages=(llvm-22-tools libclang-rt-22-dev libomp-22-dev python3 gdb git make
  ccache pkg-config openmpi-bin libc++-22-dev libc++abi-22-dev libunwind-22-dev
  python3-dev python3-venv)

# Installs those of the given Debian packages that are missing.
install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian, so nothing is installed. These are needed: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  echo "Installing ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  # An unrelated source may be out of reach; the install says if that matters.
  "${as_root[@]}" apt-get update -qq || true
  if ! "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null; then
    echo "Could not install them. If this release has no LLVM 22, add the" \
      "repository at https://apt.llvm.org." >&2
    return 1
  fi
}

# Makes the environment that builds, tests and lints the Python code.
install_python_tools() {
  { [[ -x $build/venv/bin/pip ]] || python3 -m venv "$build/venv"; } &&
    "$build/venv/bin/pip" install -q --disable-pip-version-check -r "$root/.ci/requirements.txt"
}
test_options=(-DPROTEUS_BUILD_TESTS=ON -DPROTEUS_BUILD_PYTHON=ON
  "-DPython_EXECUTABLE=$build/venv/bin/python")

# Configures with the given CMake options, and builds. A build folder that is
# already configured keeps its generator and compilers.
build_proteus() {
  local first_time=()
  [[ -e $build/CMakeCache.txt ]] || first_time=(-G Ninja
    -DCMAKE_C_COMPILER=clang-22 -DCMAKE_CXX_COMPILER=clang++-22)
  cmake -S "$root" -B "$build" "${first_time[@]}" "$@" &&
    cmake --build "$build" --parallel "$(nproc)"
}

# Runs lit on the build with the given options and tests.
run_lit() {
  "$(command -v lit-22 || echo lit)" -sv --param prefix="$build" \
    --param output="$build/test-output" "$@"
}
