#include "rays.h"

RT_PROGRAM void cast_shadow() {
    shadow.occluded = true;
    rtTerminateRay();
}
