// The second file of typical.cpp.

double weightOf(int Index) { return Index + 1; }
