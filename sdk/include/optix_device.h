// The device side of OptiX 6.5, for the project's own programs. It needs no CUDA toolkit: it
// compiles with clang alone, and with NVRTC.
#pragma once

#include "device/buffer.h"
#include "device/builtins.h"
#include "device/callable.h"
#include "device/exception.h"
#include "device/ray.h"
#include "device/texture.h"
#include "device/variable.h"
#include "device/vector_math.h"

#define RT_PROGRAM __global__
