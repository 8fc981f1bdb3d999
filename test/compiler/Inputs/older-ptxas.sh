#!/bin/bash
# Acts as a ptxas whose newest PTX is $NEWEST. The real one words the refusal.

newest=${NEWEST:-8.0} input=$3
grep -qx ".version $newest" "$input" && exec ptxas "$@"
sed 's/^\.version .*/.version 99.0/' "$input" > newer.ptx
ptxas "$2" newer.ptx 2>&1 | sed "s/current version is '.*'/current version is '$newest'/"
exit 255
