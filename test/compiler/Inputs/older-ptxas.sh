#!/bin/bash
# Acts as a ptxas whose newest PTX is $NEWEST. The real one words the refusal.

newest=${NEWEST:-8.0}
for word; do
  [[ $word == *.ptx ]] && input=$word
done
grep -qx ".version $newest" "$input" && exec ptxas "$@"
sed -i 's/^\.version .*/.version 99.0/' "$input"
ptxas "$@" 2>&1 | sed "s/current version is '.*'/current version is '$newest'/"
exit 255
