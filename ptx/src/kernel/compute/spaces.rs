//! `isspacep` in a kernel, where local and shared memory are each one range of addresses.

use crate::ir::{Binary, Builder, Compare, Function, Op, Type, Value};
use crate::kernel::rewrite::rewrite;
use crate::lower::{CUDA_PREFIX, IS_SHARED};

pub fn expand_shared_tests(function: &mut Function) {
    rewrite(function, |builder, inst| {
        let (Op::Call(name), &[address]) = (&inst.op, &inst.args[..]) else { return None };
        (**name == *IS_SHARED).then(|| {
            let zero = builder.constant(Type::B32, 0);
            let start = builder.call(format!("{CUDA_PREFIX}shared_address"), &[zero], &[Type::B64]);
            let size = builder.call(format!("{CUDA_PREFIX}total_smem_size"), &[], &[Type::B32]);
            vec![is_in_range(builder, address, start[0], size[0])]
        })
    });
}

/// Returns a `B32` that is 1 if `address` is within the `size` bytes from `start`, else 0.
pub fn is_in_range(builder: &mut Builder, address: Value, start: Value, size: Value) -> Value {
    let offset = builder.binary(Binary::Sub, address, start);
    let size = builder.resize(size, Type::B64);
    let is_inside = builder.compare(Compare::LessUnsigned, offset, size);
    builder.resize(is_inside, Type::B32)
}
