//! Calls of [subroutines](ptx::kernel::subroutine), which run one register of lanes at a time.
//!
//! All is passed in columns of words on the caller's stack: the mask, then the arguments. The results
//! take the arguments' place.

use ptx::ir::{Inst, Type, Value};

use super::Emitter;
use super::writer::{LlvmType, Operand, Shape, Temporary, Writer, line, value};
use crate::{Callee, Target};

/// What a subroutine takes besides the inputs.
pub const PARAMETERS: &str = "ptr %columns";

const WORD: i64 = 4;
const WORDS: Shape = Shape::varying(Type::B32);

fn column(w: &mut Writer, columns: impl std::fmt::Display, index: usize) -> Temporary {
    w.byte_offset(columns, (index * Target::MOST_LANES) as i64 * WORD)
}

fn load(w: &mut Writer, shape: Shape, from: Temporary) -> Operand {
    let ty = w.ty(shape);
    value!(w, shape, "load {ty}, ptr {from}, align 16")
}

impl Emitter<'_> {
    pub(super) fn call(&mut self, name: &str, inst: &Inst, mask: Operand) {
        let callee = Callee { name: name.into(), is_uniform: !self.shape(inst.args[0]).varying };
        let count = 1 + inst.args.len().max(inst.results.len());
        let columns = self.w.allocate(LlvmType::words(count * Target::MOST_LANES));
        let mut words = vec![self.w.cast("sext", mask, Type::B32)];
        words.extend(inst.args.iter().map(|&arg| self.widened(arg, true)));
        let w = &mut self.w;
        line!(w, "call void @llvm.lifetime.start(ptr {columns})");
        for (index, words) in words.into_iter().enumerate() {
            let to = column(w, columns, index);
            line!(w, "store {words:#}, ptr {to}, align 16");
        }
        for first in (0..w.lanes()).step_by(w.target.lanes()) {
            let part = w.byte_offset(columns, first as i64 * WORD);
            line!(w, "call void @{}(ptr %inputs, ptr {part})", callee.symbol());
        }
        for (&result, index) in inst.results.iter().zip(1..) {
            let from = column(w, columns, index);
            self.operands[result] = Some(load(w, WORDS, from));
        }
        line!(w, "call void @llvm.lifetime.end(ptr {columns})");
        self.callees.insert(callee);
    }

    /// Writes the body of a subroutine.
    pub(super) fn serve_call(&mut self) {
        let w = &mut self.w;
        let mask = column(w, "%columns", 0);
        let mask = load(w, WORDS, mask);
        let mask = w.compare_constant("slt", mask, 0);
        let (any, body, idle) = (w.any(mask), w.new_label(), w.new_label());
        line!(w, "br {any:#}, label {body}, label {idle}");
        w.start(idle);
        line!(w, "ret void");
        w.start(body);
        let params: &[Value] = self.function.params();
        let args = params.iter().zip(1..).map(|(&param, index)| {
            let (shape, from) = (self.shape(param), column(&mut self.w, "%columns", index));
            load(&mut self.w, shape, from)
        });
        let args: Vec<Operand> = args.collect();
        for (results, index) in self.body(mask, &args).into_iter().zip(1..) {
            let to = column(&mut self.w, "%columns", index);
            line!(self.w, "store {results:#}, ptr {to}, align 16");
        }
    }
}
