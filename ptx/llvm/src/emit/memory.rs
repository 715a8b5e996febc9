//! Loads and stores.

use std::mem::offset_of;

use ptx::ir::{Access, Inst, Op, Region, Type, Value};

use super::Emitter;
use super::addresses::{Entry, Pointers};
use super::rows::Rows;
use super::writer::{Operand, Shape, Writer, line, temporary, value};
use crate::Inputs;

/// Idle lanes point into scratch memory, with this much of it on either side. Loads and stores
/// have separate halves, or loads would wait for stores of other widths.
pub(crate) const SCRATCH_REACH: i64 = 2048;

fn volatile(access: Access) -> &'static str {
    if access.volatile { "volatile " } else { "" }
}

impl Emitter<'_> {
    /// The values of an access with their offsets in it, and its size.
    fn fields(&self, values: &[Value]) -> (Vec<(Value, i64)>, i64) {
        let fields = self.function.lay_out(0, values).into_iter();
        (fields.map(|(start, value)| (value, start)).collect(), self.function.size_of(values))
    }

    /// Gives the lanes' pointers, and the offset that is still to be added to them.
    fn pointers(&mut self, inst: &Inst, offset: i32, size: i64, mask: Operand) -> (Pointers, i64) {
        let (address, offset) = (inst.args[0], i64::from(offset));
        let is_store = matches!(inst.op, Op::Store(_));
        // Idle lanes read the first entry, which our own tables and the arena always have.
        let is_ours = matches!(self.regions.of(address), Some(Region::Constant | Region::Frame));
        let entry = self.addresses.entries.get(&address).copied();
        if let Some(entry) = entry.filter(|entry| !is_store && (is_ours || entry.is_own_frame)) {
            let (base, indices) = (self.operand(entry.base), self.widened(entry.index, true));
            let w = &mut self.w;
            let indices = w.resize(indices, Type::B32);
            let mut scale = entry.scale;
            let array = if entry.is_own_frame {
                w.byte_offset("%frames", 0)
            } else {
                let mut indices = w.select(mask, indices, w.constant(indices.shape, 0));
                // An address can scale its index by 8 for free, and no such table has 2^35 bytes.
                if scale.is_multiple_of(8) {
                    (indices, scale) = (w.binary_constant("mul", indices, scale / 8), 8);
                }
                self.addresses.spill(w, indices)
            };
            let base = temporary!(w, "inttoptr {base:#} to ptr");
            return (Pointers::Indices { base, array, scale }, offset);
        }
        // Padding for whole rows must stay in the scratch memory too.
        let is_near = offset.abs() + size + 64 <= SCRATCH_REACH;
        if let Some(&array) = self.addresses.spilled.get(&(address, is_store)).filter(|_| is_near) {
            return (Pointers::Whole(array), offset);
        }
        let mut vector = self.widened(address, true);
        let w = &mut self.w;
        if !is_near {
            vector = w.binary_constant("add", vector, offset as u64);
        }
        let scratch = w.input(offset_of!(Inputs, scratch), Type::B64);
        let middle = if is_store { 3 * SCRATCH_REACH } else { SCRATCH_REACH };
        let idle = w.binary_constant("add", scratch, middle as u64);
        let idle = w.splat(idle);
        let vector = w.select(mask, vector, idle);
        let array = self.addresses.spill(w, vector);
        if is_near {
            self.addresses.spilled.insert((address, is_store), array);
        }
        (Pointers::Whole(array), if is_near { offset } else { 0 })
    }

    /// Cuts an access that is longer than the scratch memory, and calls `each` for the parts.
    fn for_parts(
        &mut self,
        values: &[Value],
        mut access: Access,
        mut each: impl FnMut(&mut Self, &[(Value, i64)], i64, Access),
    ) {
        for part in values.chunks(SCRATCH_REACH as usize / 16) {
            let (fields, size) = self.fields(part);
            each(self, &fields, size, access);
            access.offset += size as i32;
        }
    }

    pub(super) fn load(&mut self, inst: &Inst, access: Access, mask: Operand) {
        let address = self.operand(inst.args[0]);
        let is_table = self.regions.of(inst.args[0]) == Some(Region::Constant);
        let entry = self.addresses.entries.get(&inst.args[0]).copied();
        let entry = entry.filter(|entry| is_table && !entry.is_own_frame);
        self.for_parts(&inst.results, access, |this, fields, size, access| {
            let loaded = match entry {
                _ if !address.shape.varying => this.load_once(address, fields, access),
                Some(entry) => this.load_entries(inst, entry, fields, size, access, mask),
                None => this.load_lanes(inst, fields, size, access, mask),
            };
            for (&(value, _), operand) in fields.iter().zip(loaded) {
                this.operands[value] = Some(operand);
            }
        });
    }

    fn load_once(
        &mut self,
        from: Operand,
        fields: &[(Value, i64)],
        access: Access,
    ) -> Vec<Operand> {
        let start = temporary!(self.w, "inttoptr {from:#} to ptr");
        let loads = fields.iter().map(|&(value, offset)| {
            let pointer = self.w.byte_offset(start, i64::from(access.offset) + offset);
            let shape = self.shape(value).scalar();
            let ty = self.w.ty(shape);
            value!(self.w, shape, "load {}{ty}, ptr {pointer}, align 1", volatile(access))
        });
        loads.collect()
    }

    /// Neighbouring threads often want the same entry of a table, as when they hit the same
    /// instance. It is then loaded once.
    fn load_entries(
        &mut self,
        inst: &Inst,
        entry: Entry,
        fields: &[(Value, i64)],
        size: i64,
        access: Access,
        mask: Operand,
    ) -> Vec<Operand> {
        let (base, indices) = (self.operand(entry.base), self.operand(entry.index));
        let indices = self.w.resize(indices, Type::B32);
        let first = self.w.first_active(indices, mask);
        let w = &mut self.w;
        let expected = w.splat(first);
        let differs = w.compare("ne", indices, expected);
        let differs = w.binary("and", differs, mask);
        let differs = w.any(differs);
        let [separate, shared, end] = [(); 3].map(|()| w.new_label());
        line!(w, "br {differs:#}, label {separate}, label {shared}");

        w.start(shared);
        let first = w.resize(first, Type::B64);
        let offset = w.binary_constant("mul", first, entry.scale);
        let address = w.binary("add", base, offset);
        let once = self.load_once(address, fields, access);
        let once: Vec<Operand> = once.into_iter().map(|field| self.w.splat(field)).collect();
        line!(self.w, "br label {end}");

        self.w.start(separate);
        let each = self.load_lanes(inst, fields, size, access, mask);
        let w = &mut self.w;
        line!(w, "br label {end}");
        w.start(end);
        let phis = once.into_iter().zip(each).map(|(once, each)| {
            let ty = once.llvm_type();
            value!(w, once.shape, "phi {ty} [{once}, {shared}], [{each}, {separate}]")
        });
        phis.collect()
    }

    fn load_lanes(
        &mut self,
        inst: &Inst,
        fields: &[(Value, i64)],
        size: i64,
        access: Access,
        mask: Operand,
    ) -> Vec<Operand> {
        let (pointers, offset) = self.pointers(inst, access.offset, size, mask);
        let region = self.regions.of(inst.args[0]);
        // The arena has room after its last frame; a table or the application's memory may not.
        let is_padded = matches!(region, Some(Region::Frame | Region::Local | Region::Attributes));
        let is_frame = self.addresses.entries.get(&inst.args[0]).is_some_and(|it| it.is_own_frame);
        let lead = if is_frame { lead_within_line(offset, size) } else { 0 };
        let rows = Rows { pointers, offset: offset - lead, size: (lead + size) as usize };
        let words = rows.load(&mut self.w, is_padded);
        let types = fields.iter().map(|&(value, start)| (self.function.values[value], start));
        types.map(|(ty, start)| extract(&mut self.w, &words, lead + start, ty)).collect()
    }

    pub(super) fn store(&mut self, inst: &Inst, access: Access, mask: Operand) {
        let is_uniform = inst.args.iter().all(|&arg| !self.operand(arg).shape.varying);
        self.for_parts(&inst.args[1..], access, |this, fields, size, access| {
            if is_uniform {
                let address = this.operand(inst.args[0]);
                let start = temporary!(this.w, "inttoptr {address:#} to ptr");
                for &(value, offset) in fields {
                    let value = this.operand(value);
                    let pointer = this.w.byte_offset(start, i64::from(access.offset) + offset);
                    line!(this.w, "store {}{value:#}, ptr {pointer}, align 1", volatile(access));
                }
                return;
            }
            let mut words = vec![None; (size as usize).div_ceil(4)];
            for &(value, start) in fields {
                let value = this.widened(value, true);
                insert(&mut this.w, &mut words, start, value);
            }
            let (pointers, offset) = this.pointers(inst, access.offset, size, mask);
            let words: Vec<Operand> = words.into_iter().flatten().collect();
            Rows { pointers, offset, size: size as usize }.store(&mut this.w, &words);
        });
    }
}

/// How much earlier to start a row in a frame, so that its padding stays in its cache line.
fn lead_within_line(offset: i64, size: i64) -> i64 {
    let (start, padded) = (offset.rem_euclid(64), (size as u64).next_power_of_two().max(16) as i64);
    if start + size <= 64 { (start + padded - 64).max(0) } else { 0 }
}

/// The words that a field touches, each with how many bits it starts after the field.
fn overlaps(start: i64, ty: Type) -> impl Iterator<Item = (usize, i64)> {
    let end = start + i64::from(ty.bytes());
    (start / 4..=(end - 1) / 4).map(move |word| (word as usize, 8 * (4 * word - start)))
}

fn extract(w: &mut Writer, words: &[Operand], start: i64, ty: Type) -> Operand {
    let mut field = None;
    for (word, shift) in overlaps(start, ty) {
        let part = moved(w, words[word], shift, ty);
        field = Some(field.map_or(part, |low| w.binary("or", low, part)));
    }
    field.unwrap_or(w.undefined(Shape::varying(ty)))
}

fn insert(w: &mut Writer, words: &mut [Option<Operand>], start: i64, field: Operand) {
    for (word, shift) in overlaps(start, field.shape.ty) {
        let part = moved(w, field, -shift, Type::B32);
        words[word] = Some(words[word].map_or(part, |low| w.binary("or", low, part)));
    }
}

/// Shifted left, or right if `shift` is negative, as a `ty`.
fn moved(w: &mut Writer, mut bits: Operand, shift: i64, ty: Type) -> Operand {
    if shift < 0 {
        bits = w.binary_constant("lshr", bits, shift.unsigned_abs());
    }
    bits = w.resize(bits, ty);
    if shift > 0 { w.binary_constant("shl", bits, shift as u64) } else { bits }
}
