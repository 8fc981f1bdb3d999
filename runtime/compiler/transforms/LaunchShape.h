#ifndef PROTEUS_COMPILER_TRANSFORMS_LAUNCHSHAPE_H
#define PROTEUS_COMPILER_TRANSFORMS_LAUNCHSHAPE_H

namespace proteus {

struct Specialization;

void foldLaunchShape(Specialization &S);
void setLaunchBounds(Specialization &S);

} // namespace proteus

#endif
