# Makes small toolkit folders, and asks `proteus doctor` about them. The real
# toolkit lends its libdevice and its major version.

real=$CUDA_HOME
unset CUDA_HOME
libdevice=nvvm/libdevice/libdevice.10.bc
major=$(($(awk '$1 == "#define" && $2 == "CUDA_VERSION" { print $3 }' "$real/include/cuda.h") / 1000))

# bare FOLDER: a toolkit with nothing but libdevice.
bare() {
  mkdir -p "$1/nvvm/libdevice" "$1/include"
  ln -s "$real/$libdevice" "$1/$libdevice"
}

# toolkit FOLDER: one with a version too.
toolkit() {
  bare "$1"
  echo "CUDA Version $major.1.0" > "$1/version.txt"
}

# accepts PATTERN..., rejects PATTERN...: the status of doctor, and its lines.
accepts() { diagnose 0 "$@"; }
rejects() { diagnose 1 "$@"; }
diagnose() {
  local status=0 pattern
  "$proteus" doctor > diagnosis || status=$?
  cat diagnosis
  test $status = "$1" || return
  for pattern in "${@:2}"; do
    grep -qE -e "$pattern" diagnosis || return
  done
}
