//! Finds the variables among a module's globals.
//!
//! The OptiX headers describe a variable `a::v` in globals such as `a::rti_internal_typename::v`.

use std::mem::offset_of;

use rustc_hash::{FxHashMap, FxHashSet};
use shaders::abi::Thread;

use super::mangle::{host_name, path};
use super::uses::BufferUses;
use super::{Semantic, Variable, VariableKind};
use crate::ir::{Global, GlobalKind, Module, Name};
use crate::lower::source_name;
use crate::{Error, Result};

const NAMESPACE_PREFIX: &str = "rti_internal_";
const BOUND_CALLABLE: &[u8] = &4921u16.to_le_bytes();

/// For a global in a namespace of the headers: the rest of that namespace's name, and the path
/// without it.
fn metadata_of(symbol: &str) -> Option<(&str, Vec<&str>)> {
    let mut path = path(symbol);
    let namespace = path.remove(path.len().checked_sub(2)?);
    Some((namespace.strip_prefix(NAMESPACE_PREFIX)?, path))
}

/// Tells apart the private symbols of different inputs.
fn suffix(symbol: &str) -> &str {
    &symbol[source_name(symbol).len()..]
}

/// In the order of their declarations, but with the attributes last and sorted by name, so that
/// programs with the same attributes lay them out alike.
pub fn variables(module: &Module, used: &FxHashSet<&Name>) -> Result<Vec<Variable>> {
    let metadata: FxHashMap<_, &[u8]> = (module.globals.iter())
        .filter_map(|(symbol, global)| {
            Some(((metadata_of(symbol)?, suffix(symbol)), &global.initializer[..]))
        })
        .collect();
    let buffers = BufferUses::new(module.functions.values());
    let mut variables = Vec::new();
    for (symbol, global) in &module.globals {
        let field = |field| metadata.get(&((field, path(symbol)), suffix(symbol))).copied();
        let text = |name| String::from_utf8_lossy(field(name).unwrap_or_default());
        let kind = match metadata_of(symbol) {
            Some(("register", path)) => VariableKind::Semantic(register(&path.join("::"))),
            Some(_) => continue,
            None if global.kind == GlobalKind::Texture => VariableKind::Sampler,
            None if field("typeinfo").is_some() => match text("semantic").trim() {
                "" if text("typename") == "rtObject" => VariableKind::Node,
                "" if field("typeenum") == Some(BOUND_CALLABLE) => VariableKind::BoundCallable,
                "" => VariableKind::Plain,
                given => match semantic(given) {
                    Some(kind) => kind,
                    None if !used.contains(symbol) => continue,
                    None => {
                        let (name, given) = (host_name(symbol), given.escape_debug());
                        let problem = format!("`{name}` has the unknown semantic `{given}`");
                        return Err(Error::InvalidSource(problem));
                    }
                },
            },
            None => {
                let may_be_buffer = is_empty_byte(global)
                    && (buffers.is_proven_buffer(symbol)
                        || is_namespace_scope_aggregate(module, symbol));
                match buffers.shape(symbol, used.contains(symbol)).filter(|_| may_be_buffer) {
                    Some([dimensions, element_size]) => {
                        VariableKind::Buffer { dimensions, element_size }
                    }
                    None => continue,
                }
            }
        };
        variables.push(variable(
            symbol,
            global,
            kind,
            ["annotation", "typename"].map(|name| text(name).into_owned()),
        ));
    }
    variables.sort_by_cached_key(|variable| match &variable.kind {
        VariableKind::Attribute(name) => Some(name.clone()),
        _ => None,
    });
    Ok(variables)
}

fn is_empty_byte(global: &Global) -> bool {
    global.kind == GlobalKind::Mutable && global.size == 1 && global.initializer.is_empty()
}

/// An `rtBuffer` is a struct, never a scalar or a function's static, whose symbol starts with `_ZZ`.
fn is_namespace_scope_aggregate(module: &Module, symbol: &Name) -> bool {
    module.element_sizes.contains_key(symbol) && !symbol.starts_with("_ZZ")
}

fn variable(
    symbol: &Name,
    global: &Global,
    kind: VariableKind,
    [annotation, type_name]: [String; 2],
) -> Variable {
    let (size, align, initializer) = match kind {
        VariableKind::Plain | VariableKind::Attribute(_) | VariableKind::Semantic(_) => {
            (global.size, global.align, global.initializer.clone())
        }
        _ => (4, 4, Vec::new()),
    };
    let (symbol, name) = (symbol.clone(), host_name(symbol));
    Variable { symbol, name, kind, size, align, initializer, annotation, type_name }
}

fn semantic(text: &str) -> Option<VariableKind> {
    if let Some(("attribute", name)) = text.split_once(' ') {
        return Some(VariableKind::Attribute(name.trim().to_owned()));
    }
    Some(VariableKind::Semantic(match text {
        "rtLaunchIndex" => Semantic::LaunchIndex,
        "rtLaunchDim" => Semantic::LaunchDim,
        "rtSubframeIndex" => Semantic::SubframeIndex,
        "rtCurrentRay" => Semantic::CurrentRay,
        "rtCurrentTime" => Semantic::CurrentTime,
        "rtIntersectionDistance" => Semantic::IntersectionDistance,
        "rtPayload" => Semantic::Payload,
        _ => return None,
    }))
}

fn register(name: &str) -> Semantic {
    let thread = Thread::default();
    let element = |prefix, start: usize, size: usize, count: usize| {
        let index = match name.strip_prefix(prefix)? {
            "_x" => 0,
            "_y" => 1,
            "_z" => 2,
            number => number.parse().ok()?,
        };
        (index < count).then(|| Semantic::ThreadRegister((start + index * size) as u32))
    };
    let (details, wide) = (offset_of!(Thread, details), offset_of!(Thread, wide_details));
    element("reg_rayIndex", offset_of!(Thread, launch_index), 4, thread.launch_index.len())
        .or_else(|| element("reg_exception_detail", details, 4, thread.details.len()))
        .or_else(|| element("reg_exception_64_detail", wide, 8, thread.wide_details.len()))
        .unwrap_or(Semantic::Zero)
}
