# install.sh PREFIX DESTINATION: installs a build tree, or copies an install.
set -e
if [[ -e $1/cmake_install.cmake ]]; then
  cmake --install "$1" --prefix "$2" >/dev/null
else
  mkdir -p "$2"
  cd "$1"
  cp -a --parents {bin,include,libexec,lib/cmake,lib/pkgconfig}/proteus* lib/lib[Pp]roteus* cmake lib64 "$2"
  [[ ! -e lib/proteus ]] || cp -a --parents lib/proteus "$2"
fi
