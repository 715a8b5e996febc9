// rtPrintf. Calls become records in the print buffer, which the host formats after the launch.
#include "runtime.h"

INLINE bool prints_at(u32 axis) {
    const u32 wanted = launch().print_index[axis];
    return (wanted == ~0U) | (wanted == thread().launch_index[axis]);
}

ROUTINE u32 _rt_print_active() {
    return launch().print_capacity != 0 && (prints_at(0) & prints_at(1) & prints_at(2));
}

// Offsets count from the start of the buffer, so no record has offset 0.
template <class T>
INLINE T& in_buffer(u32 offset) {
    return *static_cast<T*>(__zrt_within_global(launch().print_buffer + offset));
}

// Gives the offset of a new record, or 0 if it does not fit.
INLINE u32 allocate_record(u32 size) {
    const u32 capacity = launch().print_capacity;
    if (size > capacity) {
        return 0;
    }
    // Looking first keeps a full buffer's count from growing until it wraps around.
    u32* used = &in_buffer<PrintHeader>(0).used;
    if (*static_cast<volatile u32*>(used) > capacity - size) {
        return 0;
    }
    const u32 start = __nvvm_atom_add_gen_i(reinterpret_cast<i32*>(used), static_cast<i32>(size));
    const bool fits = start <= capacity - size;
    if (start <= capacity - sizeof(u32)) {
        in_buffer<u32>(sizeof(PrintHeader) + start) = fits ? size : 0;
    }
    return fits ? sizeof(PrintHeader) + start : 0;
}

// As `allocate_record`, but rejects a malformed `size` and counts the bytes that are lost.
INLINE u32 reserve(u32 size) {
    if (size < sizeof(u32) || size % sizeof(u32) != 0 || launch().print_capacity == 0) {
        return 0;
    }
    const u32 start = allocate_record(size);
    if (start == 0) {
        __nvvm_atom_add_gen_ll(reinterpret_cast<long long*>(&in_buffer<PrintHeader>(0).lost), size);
    }
    return start;
}

// Fills a record. Nothing is written at or past `end`, so an end of 0 only measures.
struct Writer {
    u32 offset;
    u32 end;

    void word(u32 value) {
        if (offset < end) in_buffer<u32>(offset) = value;
        offset += sizeof(u32);
    }

    void string(const char* text) {
        u32 bytes = 0;
        u32 shift = 0;
        bool has_ended = false;
        do {
            const u8 byte = *text++;
            has_ended = byte == 0;
            bytes |= u32{byte} << shift;
            shift += 8;
            if (has_ended | (shift == 32)) {
                word(bytes);
                bytes = shift = 0;
            }
        } while (!has_ended);
    }
};

// The arguments of `vprintf` lie at their natural alignment, with floats widened to doubles.
struct Arguments {
    u64 address;

    template <class T>
    T next() {
        const u64 aligned = (address + sizeof(T) - 1) & ~u64{sizeof(T) - 1};
        address = aligned + sizeof(T);
        return *reinterpret_cast<const T*>(aligned);
    }
};

template <char... set>
INLINE bool is_one_of(char letter) {
    return ((letter == set) | ...);
}

// What may stand between a `%` and its conversion letter. The host skips the same.
INLINE bool is_modifier(char letter) {
    return ((letter >= '0') & (letter <= '9')) |
           is_one_of<'#', '-', ' ', '+', '\'', '.', '*', 'h', 'L', 'l', 'j', 'z', 't'>(letter);
}

// Copies the argument that `letter` consumes, and says whether there is one.
INLINE bool copy_argument(Writer& out, Arguments& arguments, char letter, bool is_long) {
    const bool is_integer = is_one_of<'d', 'i', 'o', 'u', 'x', 'X'>(letter);
    const bool is_float = is_one_of<'a', 'A', 'e', 'E', 'f', 'F', 'g', 'G'>(letter);
    if (is_one_of<'*', 'c'>(letter) | (is_integer & !is_long)) {
        out.word(print_tag::INT);
        out.word(arguments.next<u32>());
        return true;
    }
    if (!(is_integer | is_float | is_one_of<'p', 's', 'n'>(letter))) {
        return false;
    }
    const u64 bits = arguments.next<u64>();
    if ((letter == 's') & (bits != 0)) {
        out.word(print_tag::TEXT);
        out.string(reinterpret_cast<const char*>(bits));
    } else {
        out.word(is_float ? print_tag::DOUBLE : print_tag::LONG);
        out.word(static_cast<u32>(bits));
        out.word(static_cast<u32>(bits >> 32));
    }
    return true;
}

// Gives the number of arguments.
INLINE i32 write_call(Writer& out, const char* format, Arguments arguments) {
    out.string(format);
    i32 count = 0;
    bool in_conversion = false;
    bool is_long = false;
    for (; *format != 0; format++) {
        const char letter = *format;
        // Without arguments their address is null, whatever the format asks for.
        if (in_conversion & (arguments.address != 0)) {
            count += copy_argument(out, arguments, letter, is_long);
        }
        is_long = in_conversion & (is_long | is_one_of<'l', 'j', 'z', 't'>(letter));
        in_conversion = in_conversion ? is_modifier(letter) : letter == '%';
    }
    return count;
}

// The first round measures the record, and the second fills it.
OUTLINED i32 __zrt_outlined_print(const char* format, u64 arguments) {
    Writer out = {sizeof(u32), 0};
#pragma nounroll
    while (true) {
        const i32 count = write_call(out, format, {arguments});
        const u32 start = out.end == 0 ? reserve(out.offset) : 0;
        if (start == 0) {
            return count;
        }
        out = {start + u32{sizeof(u32)}, start + out.offset};
    }
}

// As in CUDA, the result is the number of arguments, or -1 without a format.
ROUTINE i32 vprintf(const char* format, u64 arguments) {
    if (format == nullptr) {
        return -1;
    }
    return launch().print_capacity == 0 ? 0 : __zrt_outlined_print(format, arguments);
}

// With the OptiX 3 headers a program measures the record and writes the arguments itself.
OUTLINED u32 __zrt_outlined_print_start(const char* format, u32 size) {
    const u32 start = reserve(size);
    if (start == 0) {
        return 0;
    }
    Writer out = {start + u32{sizeof(u32)}, start + size};
    out.string(format);
    return out.offset;
}

ROUTINE u32 _rt_print_start_64(const char* format, u32 size) {
    return __zrt_outlined_print_start(format, size);
}

ROUTINE void _rt_print_write32(u32 word, u32 offset) {
    const u64 end = sizeof(PrintHeader) + launch().print_capacity;
    if ((offset >= sizeof(PrintHeader)) & (offset + sizeof(u32) <= end)) {
        in_buffer<u32>(offset) = word;
    }
}
