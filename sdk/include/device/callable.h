// Callable programs: rtCallableProgramId is called by id, and rtCallableProgramX is bound to a
// variable. A signature with commas needs a `using` before it can pass through rtDeclareVariable.
#pragma once

#include "variable.h"

#define RT_CALLABLE_PROGRAM __device__ __attribute__((noinline))

namespace optix {

template <typename Signature, int Kind>
struct Callable;

template <typename Result, typename... Arguments, int Kind>
struct Callable<Result(Arguments...), Kind> {
    int id;

    RT_INLINE Result operator()(Arguments... arguments) const { return at(nullptr)(arguments...); }

    // The function, for a call site that rtProgramCallsiteSetPotentialCallees can name.
    RT_INLINE auto at(const char* call_site) const -> Result (*)(Arguments...) {
        Result (*function)(Arguments...) = nullptr;
        asm volatile("call (%0), _rt_callable_program_from_id_v2_64, (%1, %2);"
                     : "=l"(function)
                     : "r"(id), "l"(call_site));
        return function;
    }
};

template <typename Signature, int Kind>
struct TypeEnum<Callable<Signature, Kind>> {
    static constexpr int VALUE = Kind;
};

} // namespace optix

template <typename Signature>
using rtCallableProgramId = optix::Callable<Signature, optix::BINDLESS_CALLABLE_TYPE>;
template <typename Signature>
using rtCallableProgramX = optix::Callable<Signature, optix::BOUND_CALLABLE_TYPE>;
