# Sourced by tests that put a script in the compiler's place.

# Makes programs use a copy of the runtime from the install $1.
copy_runtime() {
  mkdir -p own/lib own/libexec && cp "$1/lib/libproteus.so" own/lib
  export LD_LIBRARY_PATH=$PWD/own/lib:$LD_LIBRARY_PATH PROTEUS_STRICT=0
}

# The compiler of that copy adds its process id to the file "started", and then
# runs the commands $1.
compiler_does() {
  printf '#!/bin/bash\necho $$ >> %q\n%s\n' "$PWD/started" "$1" > own/libexec/proteus-compiler
  chmod +x own/libexec/proteus-compiler
  : > started
}

# Waits up to a minute for the command to succeed.
eventually() {
  for _ in {1..1200}; do
    "$@" && return
    sleep 0.05
  done
  return 1
}

# Whether no process named in the file "started" is left, other than as a zombie.
all_ended() {
  local id
  for id in $(<started); do
    ! grep -qs '^State:.[^ZX]' "/proc/$id/status" || return
  done
}
