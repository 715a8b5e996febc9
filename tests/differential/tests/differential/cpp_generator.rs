//! Random C++ programs with no undefined behaviour, which compile for the device and the host.

use std::ops::Range;

use fastrand::Rng;

use crate::values;

const PRELUDE: &str = r#"
#pragma clang diagnostic ignored "-Weverything"
#ifdef HOST
#define __device__
#else
#include <optix_device.h>
#endif
using u8 = unsigned char; using u16 = unsigned short; using u32 = unsigned;
using u64 = unsigned long long; using u128 = unsigned __int128;
using i8 = signed char; using i16 = short; using i32 = int;
using i64 = long long; using i128 = __int128;
union Memory { u8 at8[32]; u16 at16[16]; u32 at32[8]; u64 at64[4]; u128 at128[2]; };
template <class T> __device__ T divide(T a, T b) { return b == 0 || b == T(-1) ? a : a / b; }
template <class T> __device__ T modulo(T a, T b) { return b == 0 || b == T(-1) ? a : a % b; }
template <class T> __device__ T lesser(T a, T b) { return a < b ? a : b; }
template <class T> __device__ T greater(T a, T b) { return a < b ? b : a; }
template <class T> __device__ T rotate(T a, u32 n) { return a << n % 32 | a >> (32 - n % 32) % 32; }
template <class T> __device__ u32 carry(T a, T b) { return T(a + b) < a; }
template <class T> __device__ u32 count_ones(T a) { u32 n = 0; for (; a; a &= a - 1) n++; return n; }
template <class To, class From> __device__ To get_bits(From a) {
    union { From from; To to; } cell = {a};
    return cell.to;
}
static __device__ u64 mix(u64 hash, u128 a) {
    return ((hash ^ hash >> 29) * 0x9E3779B97F4A7C15ULL + u64(a)) * 31 + u64(a >> 64);
}
"#;

/// Reads pairs of arguments, and prints the result of each.
const HOST_MAIN: &str = r#"
#ifdef HOST
#include <cstdio>
int main() {
    for (u64 a, b; scanf("%llu %llu", &a, &b) == 2;) printf("%llu\n", programs(a, b, 0, 0, 0));
}
#endif
"#;

const WIDTHS: [u32; 5] = [8, 16, 32, 64, 128];
const MAX_EXPRESSION_DEPTH: u32 = 3;
const MAX_STATEMENT_DEPTH: u32 = 2;

/// `programs(a, b)` runs the program whose index among `seeds` is `b` modulo their count.
pub fn generate_module(seeds: Range<u64>) -> String {
    let (mut text, mut cases) = (PRELUDE.to_owned(), String::new());
    for (index, seed) in seeds.clone().enumerate() {
        let body = Generator { rng: Rng::with_seed(seed) }.generate_body();
        text += &format!("static __device__ u64 program{seed}(u64 a, u64 b) {{\n{body}}}\n");
        cases += &format!("case {index}: return program{seed}(a, b);\n");
    }
    format!(
        "{text}extern \"C\" __device__ u64 programs(u64 a, u64 b, u64, u32, void*) {{\n\
         switch (b % {}) {{\n{cases}}}\nreturn 0;\n}}\n{HOST_MAIN}",
        seeds.count()
    )
}

/// Each integer type `T` has one variable, `v_T`. Expressions have no side effects.
struct Generator {
    rng: Rng,
}

impl Generator {
    fn choose<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn choose_type(&mut self) -> (String, u32) {
        let (sign, width) = (self.choose(&['u', 'i']), self.choose(&WIDTHS));
        (format!("{sign}{width}"), width)
    }

    fn generate_body(&mut self) -> String {
        let mut body = "Memory memory = {}; memory.at64[0] = a; memory.at64[3] = b;\n\
            u32 array[8] = {u32(a), 1, u32(b >> 8)}; u32* pointer = array + a % 8; u64 hash = 0;\n"
            .to_owned();
        let mut epilogue =
            "for (u32 i = 0; i < 8; i++) hash = mix(hash, array[i]) ^ memory.at32[i];\n".to_owned();
        for ty in WIDTHS.iter().flat_map(|width| [format!("u{width}"), format!("i{width}")]) {
            let initial = self.choose(&["a", "b", "b >> 32", "i64(a)", "u128(a) << 64 | b"]);
            body += &format!("{ty} v_{ty} = {ty}({initial});\n");
            epilogue += &format!("hash = mix(hash, v_{ty});\n");
        }
        for _ in 0..self.rng.u32(3..7) {
            body += &self.generate_statement(MAX_STATEMENT_DEPTH);
        }
        body + &epilogue + "return hash;\n"
    }

    fn generate_statement(&mut self, depth: u32) -> String {
        let (ty, width) = self.choose_type();
        let value = self.generate_expression(&ty, width, MAX_EXPRESSION_DEPTH);
        match self.rng.u32(..if depth == 0 { 6 } else { 9 }) {
            0 => format!("memory.at{width}[v_u8 % {}] = {value};\n", 256 / width),
            1 => {
                format!("*pointer ^= u32({value}); pointer = array + (pointer - array + 3) % 8;\n")
            }
            2..6 => format!("v_{ty} = {value}; hash = mix(hash, v_{ty});\n"),
            kind => {
                let [first, second] = [(); 2].map(|()| self.generate_statement(depth - 1));
                match kind {
                    6 => format!("if ({value} < v_{ty}) {{\n{first}}} else {{\n{second}}}\n"),
                    7 => format!(
                        "for (u32 i = u32({value}) % 5; i > 0; i--) {{\n{first}{second}}}\n"
                    ),
                    _ => format!(
                        "for (u32 i = 0; i < 4; i++) {{\n{first}if ({value} & 1) break;\n{second}}}\n"
                    ),
                }
            }
        }
    }

    fn generate_expression(&mut self, ty: &str, width: u32, depth: u32) -> String {
        if depth == 0 || self.rng.u32(..6) == 0 {
            return format!("static_cast<{ty}>({})", self.generate_operand(ty, width));
        }
        let [x, y] = [(); 2].map(|()| self.generate_expression(ty, width, depth - 1));
        // Arithmetic in this type wraps, and is not promoted to `int`.
        let unsigned = format!("u{}", width.max(32));
        let expression = match self.rng.u32(..14) {
            0..4 => {
                let operator = self.choose(&["+", "+", "-", "-", "*", "&", "|", "^"]);
                format!("{unsigned}({x}) {operator} {unsigned}({y})")
            }
            4 => format!("{}({x}, {y})", self.choose(&["divide", "modulo"])),
            5 => format!("{}({x}, {y})", self.choose(&["lesser", "greater"])),
            6 => format!("{unsigned}({x}) << u32({y}) % {width}"),
            7 => format!("{x} >> u32({y}) % {width}"),
            8 => format!("{x} {} {y} ? v_{ty} : ~v_{ty}", self.choose(&["<", "<=", "==", "!="])),
            9 => format!("carry<u{width}>({x}, {y}) + {unsigned}(v_{ty})"),
            10 => format!("{0}128({0}64({x})) * {0}64({y}) >> 64", self.choose(&['u', 'i'])),
            11 => format!("rotate<u32>({x}, count_ones<u64>({y}))"),
            12 => match self.rng.u32(..3) {
                0 => format!("get_bits<u32>(float({}64({x})))", self.choose(&['u', 'i'])),
                1 => format!("get_bits<u64>(double({}64({x})))", self.choose(&['u', 'i'])),
                _ => format!("i64(float(i32({x})) * 0.375F)"),
            },
            _ => {
                let (source, source_width) = self.choose_type();
                self.generate_expression(&source, source_width, depth - 1)
            }
        };
        // g++ can parse nested functional casts in a condition as a declaration.
        format!("static_cast<{ty}>({expression})")
    }

    fn generate_operand(&mut self, ty: &str, width: u32) -> String {
        match self.rng.u32(..7) {
            0 => format!("i64({:#x}ULL)", values::integer(&mut self.rng, width.min(64))),
            1 => format!("memory.at{width}[v_u16 % {}]", 256 / width),
            2 => self.choose(&["*pointer", "array - pointer", "array[v_u8 % 8]"]).to_owned(),
            3 => format!("v_{}", self.choose_type().0),
            _ => format!("v_{ty}"),
        }
    }
}
