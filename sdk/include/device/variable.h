// Variables. The library learns about one from five globals of its name in sibling namespaces.
#pragma once

#include "builtins.h"

namespace optix {

struct TypeInfo {
    unsigned marker, size;
};
constexpr unsigned TYPE_INFO_MARKER = 0x796152;

enum : int { ORDINARY_TYPE = 4919, BINDLESS_CALLABLE_TYPE, BOUND_CALLABLE_TYPE };

template <typename T>
struct TypeEnum {
    static constexpr int VALUE = ORDINARY_TYPE;
};

} // namespace optix

// A graph node to trace against.
struct rtObject {
    unsigned handle;
};

// An initialiser may follow: `rtDeclareVariable(float, gain, , ) = 2;`.
#define rtDeclareVariable(type, name, semantic, annotation)                                        \
    namespace rti_internal_typeinfo {                                                              \
    __device__ ::optix::TypeInfo(name) = {::optix::TYPE_INFO_MARKER, sizeof(type)};                \
    }                                                                                              \
    namespace rti_internal_typename {                                                              \
    __device__ char(name)[] = #type;                                                               \
    }                                                                                              \
    namespace rti_internal_typeenum {                                                              \
    __device__ int(name) = ::optix::TypeEnum<type>::VALUE;                                         \
    }                                                                                              \
    namespace rti_internal_semantic {                                                              \
    __device__ char(name)[] = #semantic;                                                           \
    }                                                                                              \
    namespace rti_internal_annotation {                                                            \
    __device__ char(name)[] = #annotation;                                                         \
    }                                                                                              \
    __device__ type name
