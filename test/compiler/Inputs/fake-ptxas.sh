#!/bin/bash
# Stands in for ptxas. It reports $FREE registers for a kernel without a limit,
# and $LIMITED registers and $SPILLS bytes of spills for one with a limit.

input=$3 output=$5
echo "$*" >> ptxas.log
printf '\177ELF' > "$output"
if grep -qE '^\.(maxnreg|minnctapersm)' "$input"; then
  echo "ptxas info    : ${SPILLS:-0} bytes spill stores; Used ${LIMITED:-32} registers"
else
  echo "ptxas info    : 0 bytes spill stores; Used ${FREE:-32} registers"
fi
