# install.sh PREFIX DESTINATION: installs a build tree, or copies an install.
set -e
if [[ -e $1/cmake_install.cmake ]]; then
  cmake --install "$1" --prefix "$2" >/dev/null
else
  cp -a "$1" "$2"
fi
