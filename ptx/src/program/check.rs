//! What each kind of program may do.

use super::mangle::host_name;
use super::{Kind, Program, Role};
use crate::ir::Type::{B32, B64};
use crate::ir::{GlobalKind, Inst, Op, Type};
use crate::lower::CUDA_PREFIX;
use crate::{Error, Result};

const TRACERS: &[Kind] = &[Kind::RayGeneration, Kind::ClosestHit, Kind::Miss, Kind::Bindless];

/// The start of an intrinsic's name, what the source calls it, and who may call it.
const RESTRICTED: [(&str, &str, &[Kind]); 6] = [
    ("_rt_trace_", "rtTrace", TRACERS),
    ("_rt_potential_intersection", "rtPotentialIntersection", &[Kind::Intersection]),
    ("_rt_report_intersection", "rtReportIntersection", &[Kind::Intersection]),
    ("_rt_ignore_intersection", "rtIgnoreIntersection", &[Kind::AnyHit]),
    ("_rt_terminate_ray", "rtTerminateRay", &[Kind::AnyHit]),
    ("_rt_intersect_child", "rtIntersectChild", &[Kind::Visit]),
];

/// The functions that a program may leave to the library, by the start of their names.
const SUPPLIED: [&str; 4] = ["_rt_", "__zrt_", "vprintf", "__assertfail"];

impl Kind {
    /// Followed by "program".
    pub fn describe(self) -> &'static str {
        match self {
            Kind::RayGeneration => "a ray generation",
            Kind::Exception => "an exception",
            Kind::Bounds => "a bounding box",
            Kind::Intersection => "an intersection",
            Kind::TriangleCandidate | Kind::Attribute => "an attribute",
            Kind::AnyHit => "an any-hit",
            Kind::ClosestHit => "a closest-hit",
            Kind::Miss => "a miss",
            Kind::Visit => "a visit",
            Kind::Bindless => "a bindless callable",
        }
    }
}

impl Program {
    /// Fails if the program cannot be attached in this role.
    pub fn check_role(&self, role: Role) -> Result<()> {
        self.check_parameters(role)?;
        let mut insts = self.functions().flat_map(|function| function.insts());
        insts.try_for_each(|inst| self.check_inst(inst, role.kind))
    }

    fn check_parameters(&self, role: Role) -> Result<()> {
        let function = &self.module().ir().functions[self.function()];
        let params: Vec<Type> = function.params().iter().map(|&p| function.values[p]).collect();
        let is_called = role.is_bound || role.kind == Kind::Bindless;
        let (fits, wanted) = match role.kind {
            _ if is_called && function.is_entry => {
                let problem = "is an RT_PROGRAM, and cannot be a callable program";
                let name = host_name(self.function());
                return Err(Error::InvalidSource(format!("`{name}` {problem}")));
            }
            _ if is_called => return Ok(()),
            Kind::Intersection => (matches!(params[..], [] | [B32]), "(int primitive)"),
            Kind::Bounds => (
                matches!(params[..], [B32, B64] | [B32, B32, B64]),
                "(int primitive, float result[6]), or with a motion step between the two",
            ),
            _ => (params.is_empty(), "no parameters"),
        };
        if fits && function.results.is_empty() {
            return Ok(());
        }
        let (name, kind) = (host_name(self.function()), role.kind.describe());
        Err(Error::InvalidSource(format!(
            "`{name}` cannot be {kind} program, which takes {wanted} and returns nothing"
        )))
    }

    fn check_inst(&self, inst: &Inst, kind: Kind) -> Result<()> {
        let (Op::Call(name) | Op::Address(name)) = &inst.op else {
            return Ok(());
        };
        let (module, is_call) = (self.module().ir(), matches!(inst.op, Op::Call(_)));
        let restriction = RESTRICTED.iter().find(|(start, ..)| name.starts_with(start));
        let problem = if module.functions.contains_key(name) {
            return Ok(());
        } else if let Some(global) = module.globals.get(name).filter(|_| !is_call) {
            if global.kind != GlobalKind::Shared {
                return Ok(());
            }
            format!("uses the shared memory `{}`, which OptiX does not have", host_name(name))
        } else if matches!(&**name, "malloc" | "free") {
            return Err(Error::IllegalSymbol(name.to_string()));
        } else if let Some(what) = name.strip_prefix(CUDA_PREFIX) {
            format!("uses `{}`, which only CUDA kernels may", what.replace('_', "."))
        } else if let Some((_, call, _)) = restriction.filter(|(.., kinds)| !kinds.contains(&kind))
        {
            format!("calls {call}, which {} program may not", kind.describe())
        } else if is_call && SUPPLIED.iter().any(|start| name.starts_with(start)) {
            return Ok(());
        } else {
            format!("uses `{}`, which is not defined", host_name(name))
        };
        let program = host_name(self.function());
        Err(Error::InvalidSource(format!("line {}: `{program}` {problem}", inst.line)))
    }
}
