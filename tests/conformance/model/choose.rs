//! Makes up arguments: mostly sensible, and otherwise wrong in a way that applications get wrong.

use std::ffi::{CStr, CString};
use std::path::Path;
use std::sync::LazyLock;

use fastrand::Rng;

use super::call::{Argument, Call};
use super::function::{Function, Parameter, size_of_type};
use super::state::State;
use crate::support::*;

/// More bytes than the small numbers can claim for any array.
const ARRAY_SIZE: usize = 4096;
const PROGRAMS: [&CStr; 9] =
    [c"start", c"amplify", c"hit", c"miss", c"ignore", c"bound", c"intersect", c"visit", c"absent"];
const VARIABLES: [&CStr; 12] = [
    c"top",
    c"output",
    c"gain",
    c"image",
    c"callee",
    c"input_buffer",
    c"output_buffer",
    c"gamma",
    c"spare",
    c"a::b",
    c"1st",
    c"",
];
const WORDS: [&CStr; 6] = [c"Trbvh", c"refit", c"1", c"site", c"caf\xe9 %s", c""];

pub static SOURCE: LazyLock<CString> = LazyLock::new(|| CString::new(ptx("model")).unwrap());
static FILE: LazyLock<CString> = LazyLock::new(|| {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("model.ptx");
    std::fs::write(&path, ptx("model")).unwrap();
    CString::new(path.as_os_str().as_encoded_bytes()).unwrap()
});

/// Serves for each kind of callback, all of which may ignore their arguments.
extern "C" fn agree() -> i32 {
    1
}

pub struct Chooser<'a> {
    pub random: &'a mut Rng,
    pub state: &'a State,
    /// Most handles are of this context.
    pub context: u64,
}

impl Chooser<'_> {
    fn one_in(&mut self, count: u32) -> bool {
        self.random.u32(..count) == 0
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.random.usize(..items.len())]
    }

    pub fn call(&mut self, function: &'static Function) -> Call {
        // A count may be huge only if it promises no memory.
        let is_array = |it: &Parameter| matches!(it, Parameter::Array(_));
        let has_arrays = function.parameters.iter().any(is_array) && !self.one_in(8);
        let arguments =
            function.parameters.iter().enumerate().map(|(place, parameter)| match parameter {
                Parameter::Handle => self.handle(&function.kinds_at(place)).into(),
                Parameter::Number(ty) => self.number(ty, !has_arrays).into(),
                Parameter::Array(ty) if has_arrays => self.array(function, ty),
                Parameter::Array(_) => 0.into(),
                _ if self.one_in(25) => 0.into(),
                Parameter::Text => self.text(function, place).into(),
                Parameter::Callback => (agree as *const () as u64).into(),
                Parameter::In(ty) => Argument::Memory(self.floats(size_of_type(ty))),
                Parameter::Out(ty) => Argument::output(ty),
            });
        Call { function, arguments: arguments.collect() }
    }

    fn handle(&mut self, kinds: &[&str]) -> u64 {
        let fault = self.random.u32(..40);
        let suitable = self.state.objects.iter().filter(|(_, it)| {
            let is_own = it.context == self.context;
            let wanted = [fault != 0, fault != 1, fault != 2];
            [it.is_alive, is_own, kinds.contains(&it.kind)] == wanted
        });
        match fault {
            3 => 0,
            4 => self.random.u64(..),
            _ => self.random.choice(Vec::from_iter(suitable)).map_or(0, |(&handle, _)| handle),
        }
    }

    fn number(&mut self, ty: &str, may_be_huge: bool) -> u64 {
        let is_odd = self.one_in(16);
        match ty {
            "f32" => self.float(is_odd).to_bits().into(),
            "usize" | "u64" | "i64" if is_odd && may_be_huge => {
                self.pick(&[1 << 32, 1 << 40, 1 << 62, 1 << 63, u64::MAX - 3, u64::MAX])
            }
            _ if is_odd && may_be_huge => self.pick(&[1 << 31, u32::MAX - 1, u32::MAX]).into(),
            "usize" => self.pick(&[0, 1, 1, 2, 3, 4, 4, 4, 8, 12, 16, 36]),
            "Format" if self.one_in(3) => self.random.u64(0xFF..0x138),
            "Format" => {
                use Format as F;
                let usual = [F::FLOAT, F::FLOAT3, F::FLOAT4, F::UNSIGNED_INT3, F::UNSIGNED_INT];
                self.pick(&[&usual[..], &[F::UNSIGNED_BYTE4, F::USER]].concat()).0.into()
            }
            "BufferType" => self.pick(&[1, 1, 2, 2, 3, 7, 0x10, 0x21, 0x20_0001, 0x40_0001, 0, 5]),
            "Exception" => self.pick(&[0x3EB, 0x3ED, 0x3FB, 0x3FC, 0x3FD, 0x400, 0x7FFF_FFFF, 0]),
            "GlobalAttribute" => self.pick(&[0, 1, 2, 0x1000_0000, 0x1000_0000]),
            "ContextAttribute" | "DeviceAttribute" => self.random.u64(..16),
            "MapMode" => self.pick(&[1, 2, 4, 8, 3]),
            _ => self.pick(&[0, 0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 3, 4, 16]),
        }
    }

    fn float(&mut self, is_odd: bool) -> f32 {
        match is_odd {
            true => self.pick(&[f32::NAN, f32::INFINITY, f32::MIN, f32::MAX, 1e-42, -1.0]),
            false => self.pick(&[0.0, 0.0, 0.5, 1.0, 1.0, 4.0]),
        }
    }

    pub fn floats(&mut self, bytes: usize) -> Vec<u8> {
        let has_odd = self.one_in(4);
        let floats = std::iter::repeat_with(|| {
            let is_odd = has_odd && self.one_in(4);
            self.float(is_odd).to_le_bytes()
        });
        floats.flatten().take(bytes).collect()
    }

    fn text(&mut self, function: &Function, place: usize) -> &'static CStr {
        let is_name = place + 2 == function.parameters.len();
        match function.verb {
            "CreateBuiltin" => {
                self.pick(&[c"TonemapperSimple", c"TonemapperSimple", c"DLSSIMPredictor", c""])
            }
            verb if verb.ends_with("Variable") => self.pick(&VARIABLES),
            verb if verb.contains("PTX") && is_name => self.pick(&PROGRAMS),
            verb if verb.contains("PTXFile") && !self.one_in(6) => &FILE,
            verb if verb.contains("PTXString") && !self.one_in(6) => &SOURCE,
            _ => self.pick(&WORDS),
        }
    }

    fn array(&mut self, function: &Function, ty: &str) -> Argument {
        if function.verb == "SetDevicePointer" {
            // It is used after the call, for a buffer of any size that the small numbers can give.
            static MEMORY: LazyLock<u64> =
                LazyLock::new(|| vec![0u64; 1 << 19].leak().as_ptr() as u64);
            return (*MEMORY).into();
        }
        if ty == "f32" {
            return Argument::Memory(self.floats(ARRAY_SIZE));
        }
        let items = (0..36).flat_map(|_| {
            let item = match ty {
                "Text" => self.text(function, 0).as_ptr() as u64,
                "Handle" => self.handle(&["Buffer"]),
                _ => self.number(if ty == "usize" { ty } else { "u32" }, ty != "c_void"),
            };
            item.to_le_bytes().into_iter().take(size_of_type(ty))
        });
        Argument::Memory(items.chain(std::iter::repeat(0)).take(ARRAY_SIZE).collect())
    }
}
