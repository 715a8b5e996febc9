//! Replaces the primitives that `shaders/device/runtime.h` declares.

use shaders::abi::kind;

use super::areas::Area;
use super::bind::Attributes;
use super::rewrite::{input, rewrite, within};
use crate::ir::{Access, Builder, Function, Input, Op, Region, Type, Value};
use crate::program::Kind;

pub struct Context {
    pub kind: Kind,
    pub is_outermost: bool,
    pub checked: bool,
    /// The area that holds the innermost trace.
    pub trace: Area,
    pub attributes: Attributes,
    pub payload_region: Region,
}

impl Context {
    /// For code that has no frame. Without checks, no routine that it may call reaches one.
    pub const FRAMELESS: Self = Context {
        kind: Kind::RayGeneration,
        is_outermost: true,
        checked: false,
        trace: Area::Frame,
        attributes: Attributes::NONE,
        payload_region: Region::Global,
    };
}

pub fn replace(function: &mut Function, context: &Context) {
    rewrite(function, |builder, inst| {
        let Op::Call(name) = &inst.op else { return None };
        let args = &inst.args;
        let value = match name.strip_prefix("__zrt_")? {
            "launch" => input(builder, Input::Launch),
            "arena" => input(builder, Input::Arena),
            "frame" => input(builder, Input::Frame),
            "frame_size" => input(builder, Input::FrameSize),
            "own_frame" => Area::Frame.symbol(builder),
            "own_trace" => context.trace.symbol(builder),
            "own_record" => Area::Record.symbol(builder),
            "own_payload" => Area::Payload.symbol(builder),
            "kind" => builder.constant(Type::B32, number(context.kind).into()),
            "is_outermost" => builder.constant(Type::B32, context.is_outermost.into()),
            "is_checked" => builder.constant(Type::B32, context.checked.into()),
            "within_constant" => within(builder, Region::Constant, args[0]),
            "within_frame" => within(builder, Region::Frame, args[0]),
            "within_attributes" => within(builder, Region::Attributes, args[0]),
            "within_payload" => within(builder, context.payload_region, args[0]),
            "within_global" => within(builder, Region::Global, args[0]),
            "suspend" => return Some(builder.inst(Op::Suspend, args, &[]).into_vec()),
            "leave" => return Some(builder.inst(Op::Leave, args, &[]).into_vec()),
            "publish_attributes" => {
                publish(builder, context.attributes, args[0]);
                return Some(Vec::new());
            }
            _ => return None,
        };
        Some(vec![value])
    });
}

fn publish(builder: &mut Builder, attributes: Attributes, destination: Value) {
    if attributes.size == 0 {
        return;
    }
    let offset = -(attributes.size as i32);
    let source = attributes.end(builder);
    let types = vec![Type::B32; attributes.size as usize / 4];
    let words = builder.inst(Op::Load(Access { offset, volatile: false }), &[source], &types);
    // If nothing else here uses the trace's attributes, they count as frame, which needs no guard.
    let destination = match attributes.is_in_slot() {
        true => within(builder, Region::Frame, destination),
        false => within(builder, Region::Attributes, destination),
    };
    builder.store(destination, offset, &words);
}

fn number(program: Kind) -> u32 {
    match program {
        Kind::RayGeneration => kind::RAY_GENERATION,
        Kind::Exception => kind::EXCEPTION,
        Kind::Bounds => kind::BOUNDS,
        Kind::Intersection => kind::INTERSECTION,
        Kind::TriangleCandidate => kind::TRIANGLE_CANDIDATE,
        Kind::Attribute => kind::ATTRIBUTE,
        Kind::AnyHit => kind::ANY_HIT,
        Kind::ClosestHit => kind::CLOSEST_HIT,
        Kind::Miss => kind::MISS,
        Kind::Visit => kind::VISIT,
        Kind::Bindless => kind::BINDLESS,
    }
}
