// The elements and extents of buffers.
#include "page.h"

struct Extents {
    u64 size[4];
};

INLINE const BufferView& view_of(u32 id) {
    const u32 count = launch().buffer_count;
    const BufferView& view = entry<BufferView>(launch().buffers, id < count ? id : 0);
    if (checks(exception::BUFFER_ID) && view.element_size == 0) {
        raise_bad_id(exception::BUFFER_ID, id, count);
    }
    return view;
}

// A buffer variable holds the buffer's id.
INLINE u32 id_in(u64 variable) { return *static_cast<const u32*>(__zrt_within_constant(variable)); }

// The result of indexing a buffer. The index may be out of range.
struct Element {
    const BufferView& view;
    u32 id, dimensions, size;
    u64 x, y, z;
    bool exists;

    METHOD u64 get_row() const {
        return (u64{static_cast<u32>(z)} * view.size[1]) + static_cast<u32>(y);
    }

    METHOD u64 get_offset(u64 column) const { return ((get_row() * view.size[0]) + column) * size; }

    METHOD void write_exception_details() const {
        Thread& out = details();
        out.details[0] = dimensions;
        out.details[1] = size;
        out.details[2] = id;
        out.wide_details[1] = view.size[0];
        out.wide_details[2] = view.size[1];
        out.wide_details[3] = view.size[2];
        out.wide_details[4] = x;
        out.wide_details[5] = y;
        out.wide_details[6] = z;
    }
};

INLINE Element find_element(u32 id, bool is_validated, u32 dimensions, u32 element_size, u64 x,
                            u64 y, u64 z) {
    const BufferView& view = view_of(id);
    y = dimensions > 1 ? y : 0;
    z = dimensions > 2 ? z : 0;
    // An unvalidated buffer may be empty in a dimension that the program does not know of.
    const u32 tested = is_validated ? dimensions : 3;
    const bool exists = (x < view.size[0]) & (tested < 2 || y < view.size[1]) &
                        (tested < 3 || z < view.size[2]) &
                        (is_validated || element_size <= view.element_size);
    return {view, id, dimensions, element_size, x, y, z, exists};
}

// An element that is larger than `Launch::zeros` cannot be redirected there.
INLINE bool raises_if_missing(u32 element_size) {
    return checks(exception::BUFFER_INDEX) || element_size > limit::ZEROS;
}

INLINE u64 as_global(u64 address) { return reinterpret_cast<u64>(__zrt_within_global(address)); }

// The address for an access. An element that does not exist lies in `Launch::zeros`, and
// `__zrt_writable` keeps stores out.
INLINE u64 element(u32 id, bool is_validated, u32 dimensions, u32 element_size, u64 x, u64 y,
                   u64 z) {
    const Element found = find_element(id, is_validated, dimensions, element_size, x, y, z);
    if (raises_if_missing(element_size) && !found.exists) {
        found.write_exception_details();
        raise(exception::BUFFER_INDEX);
    }
    const u64 address = found.view.address + found.get_offset(static_cast<u32>(x));
    const u64 zeros = launch().zeros;
    return as_global(found.exists ? address : zeros);
}

// See `ptx/src/kernel/buffer_pointers.rs`.
struct ElementPointer {
    u64 address, element_guard, forward_guard;
};

// Replaces the intrinsics below where a program uses an element's address as a value.
ROUTINE ElementPointer __zrt_get_element_pointer(u32 id, u32 is_validated, u32 dimensions,
                                                 u32 element_size, u64 x, u64 y, u64 z) {
    const Element found = find_element(id, is_validated != 0, dimensions, element_size, x, y, z);
    const BufferView& view = found.view;
    if (raises_if_missing(element_size) && !found.exists) {
        // An exception program must keep the details that it reports.
        if (__zrt_kind() != kind::EXCEPTION) {
            found.write_exception_details();
        }
        // A pointer one past the end is legal, so only an access through it raises, if it can be
        // guarded.
        const bool is_legal =
            (x <= view.size[0]) & (found.y <= view.size[1]) & (found.z <= view.size[2]);
        if (!is_legal || element_size > limit::ZEROS) {
            raise(exception::BUFFER_INDEX);
        }
    }
    const u64 offset = found.get_offset(x);
    const u64 buffer_size = u64{view.size[0]} * view.size[1] * view.size[2] * view.element_size;
    // The bias admits small negative offsets, such as that of a base for one-based indices.
    const bool precedes_end =
        (buffer_size != 0) & (offset + limit::ZEROS < buffer_size + limit::ZEROS);
    const u64 address = view.address + offset;
    const u64 zeros = launch().zeros;
    return {as_global(address), as_global(found.exists ? address : zeros),
            as_global(precedes_end ? address : zeros)};
}

// Precedes each access through a guard of an `ElementPointer`.
ROUTINE void __zrt_check_element_access(u64 guard) {
    if (checks(exception::BUFFER_INDEX) && guard - launch().zeros < limit::ZEROS) {
        raise(exception::BUFFER_INDEX);
    }
}

ROUTINE u32 __zrt_get_buffer_id(u64 variable) { return id_in(variable); }

ROUTINE u64 _rt_buffer_get_64(u64 variable, u32 dimensions, u32 element_size, u64 x, u64 y, u64 z,
                              u64 /*w*/) {
    return element(id_in(variable), true, dimensions, element_size, x, y, z);
}

// Stands in for the routine above where the shape was not known when the launch was validated.
ROUTINE u64 __zrt_buffer_get_unvalidated(u64 variable, u32 dimensions, u32 element_size, u64 x,
                                         u64 y, u64 z, u64 /*w*/) {
    return element(id_in(variable), false, dimensions, element_size, x, y, z);
}

ROUTINE u64 _rt_buffer_get_id_64(u32 id, u32 dimensions, u32 element_size, u64 x, u64 y, u64 z,
                                 u64 /*w*/) {
    return element(id, false, dimensions, element_size, x, y, z);
}

ROUTINE Extents _rt_buffer_get_id_size_64(u32 id, u32 /*dimensions*/, u32 /*element_size*/) {
    const BufferView& view = view_of(id);
    return {{view.size[0], view.size[1], view.size[2], 0}};
}

ROUTINE Extents _rt_buffer_get_size_64(u64 variable, u32 dimensions, u32 element_size) {
    return _rt_buffer_get_id_size_64(id_in(variable), dimensions, element_size);
}

ROUTINE u64 __zrt_module_data(u64 variable) {
    return as_global(entry<BufferView>(launch().buffers, id_in(variable)).address);
}

ROUTINE u64 __zrt_writable(u64 address) { return writable(address); }

template <class Unit>
INLINE void copy(u8* target, u64 source, u32 bytes) {
    const Unit* units = static_cast<const Unit*>(__zrt_within_global(source));
#pragma nounroll
    for (u32 index = 0; index < bytes / sizeof(Unit); index++) {
        reinterpret_cast<Unit*>(target)[index] = units[index];
    }
}

// An element that does not exist is resident, and zero. `target` is left alone unless it is
// resident.
ROUTINE u32 _rt_load_or_request_64(u64 variable, u32 dimensions, u32 element_size, u64 x, u64 y,
                                   u64 z, u64 /*w*/, u8* target) {
    const u32 id = id_in(variable);
    const u64 source = element(id, false, dimensions, element_size, x, y, z);
    const bool exists = source != launch().zeros;
    if (exists &&
        !load_or_request(view_of(id), x, dimensions > 1 ? y : 0, dimensions > 2 ? z : 0)) {
        return 0;
    }
    if ((reinterpret_cast<u64>(target) | source | element_size) % sizeof(u32) == 0) {
        copy<u32>(target, source, element_size);
    } else {
        copy<u8>(target, source, element_size);
    }
    return 1;
}
