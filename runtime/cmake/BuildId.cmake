# Writes OUTPUT, which defines buildId() as a digest of SOURCES and SALT. Cached
# objects carry it, so that no build reads what another one compiled.

set(all "${SALT}")
foreach(source IN LISTS SOURCES)
  file(SHA256 ${source} digest)
  string(APPEND all ${digest})
endforeach()
string(SHA256 id "${all}")
file(WRITE ${OUTPUT} "#include \"format/Version.h\"
const char *proteus::buildId() { return \"${id}\"; }
const char *proteus::version() { return \"${VERSION}\"; }
")
