// Exceptions and printing.
#pragma once

#include "builtins.h"

enum RTexception : unsigned {
    RT_EXCEPTION_PAYLOAD_ACCESS_OUT_OF_BOUNDS = 0x3EB,
    RT_EXCEPTION_USER_EXCEPTION_CODE_OUT_OF_BOUNDS,
    RT_EXCEPTION_TRACE_DEPTH_EXCEEDED,
    RT_EXCEPTION_PROGRAM_ID_INVALID,
    RT_EXCEPTION_TEXTURE_ID_INVALID,
    RT_EXCEPTION_BUFFER_ID_INVALID = 0x3FA,
    RT_EXCEPTION_INDEX_OUT_OF_BOUNDS,
    RT_EXCEPTION_STACK_OVERFLOW,
    RT_EXCEPTION_BUFFER_INDEX_OUT_OF_BOUNDS,
    RT_EXCEPTION_INVALID_RAY,
    RT_EXCEPTION_INTERNAL_ERROR,
    RT_EXCEPTION_USER,
};

#define RT_TEN_REGISTERS(name, ...)                                                                \
    name##0 __VA_ARGS__, name##1 __VA_ARGS__, name##2 __VA_ARGS__, name##3 __VA_ARGS__,            \
        name##4 __VA_ARGS__, name##5 __VA_ARGS__, name##6 __VA_ARGS__, name##7 __VA_ARGS__,        \
        name##8 __VA_ARGS__, name##9 __VA_ARGS__

// The library fills these for an exception program.
namespace rti_internal_register {
__device__ void* reg_bitness_detector{};
__device__ volatile unsigned RT_TEN_REGISTERS(reg_exception_detail, {});
__device__ volatile unsigned long long RT_TEN_REGISTERS(reg_exception_64_detail, {});
__device__ volatile unsigned reg_rayIndex_x{}, reg_rayIndex_y{}, reg_rayIndex_z{};
} // namespace rti_internal_register

RT_INLINE void rtThrow(unsigned code) {
    asm volatile("call _rt_throw, (%0);" : : "r"(code) : "memory");
}

RT_INLINE unsigned rtGetExceptionCode() {
    unsigned code = 0;
    asm volatile("call (%0), _rt_get_exception_code, ();" : "=r"(code));
    return code;
}

struct ExceptionDetails {
    unsigned code;
    uint3 launch_index;
    // What the words mean depends on the code.
    unsigned words[10];
    // The first is the address of a string that says where the exception was raised.
    unsigned long long long_words[10];
};

RT_INLINE ExceptionDetails rtGetExceptionDetails() {
    using namespace rti_internal_register;
    return {rtGetExceptionCode(),
            {reg_rayIndex_x, reg_rayIndex_y, reg_rayIndex_z},
            {RT_TEN_REGISTERS(reg_exception_detail, )},
            {RT_TEN_REGISTERS(reg_exception_64_detail, )}};
}

namespace optix {

RT_INLINE bool print_active() {
    unsigned active = 0;
    asm volatile("call (%0), _rt_print_active, ();" : "=r"(active));
    return active != 0;
}

} // namespace optix

#define rtPrintf(...) static_cast<void>(::optix::print_active() && printf(__VA_ARGS__) != 0)

RT_INLINE void rtPrintExceptionDetails() {
    const ExceptionDetails details = rtGetExceptionDetails();
    const uint3 index = details.launch_index;
    rtPrintf("exception 0x%X at launch index (%u, %u, %u)\n", details.code, index.x, index.y,
             index.z);
}
