#!/usr/bin/env bash
# reuse_object.sh BUILD_TREE COMPILER ARGUMENT...
#
# A compiler launcher that spares a second compile of Proteus: where BUILD_TREE
# already has the object, it is copied. Configuring, linking and the user's own
# sources are for real, and one source of each target is still preprocessed, to
# check its include paths.
set -e
tree=$1
shift
command=("$@")
while (($#)); do
  case $1 in
  -o) object=$2 ;;
  -MF) depfile=$2 ;;
  esac
  shift
done

path=$(realpath -m "$object")
built=$tree/${path##*/_deps/proteus-build/}
[[ -f $built ]] || exec "${command[@]}"

if mkdir "${path%%.dir/*}.dir/preprocessed" 2>/dev/null; then
  "${command[@]}" -E -Qunused-arguments
fi
cp "$built" "$object"
echo "$object:" >"$depfile"
