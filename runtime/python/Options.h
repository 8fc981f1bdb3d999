// Reads the dataclasses of proteus._options, in the form that they give as a
// dictionary: only the fields that are set, and every list as a list.

#ifndef PROTEUS_PYTHON_OPTIONS_H
#define PROTEUS_PYTHON_OPTIONS_H

#include "proteus/ProgramOptions.h"
#include "python/Bindings.h"

namespace proteus::python {

ProgramOptions toProgramOptions(const nb::dict &Fields);
LinkerOptions toLinkerOptions(const nb::dict &Fields);

} // namespace proteus::python

#endif
