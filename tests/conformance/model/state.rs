//! What the library must hold after the calls so far, and so what it must answer.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::CStr;

use super::call::{Call, as_word};
use super::function::{Function, NODES, Parameter};
use crate::support::Code;

/// The properties that do not read back exactly as they were set.
const ADJUSTED: [&str; 5] =
    ["MaxAnisotropy", "ExceptionEnabled", "PrintEnabled", "Matrix", "PreTransformMatrix"];

#[derive(Clone, Default)]
pub struct Object {
    pub kind: &'static str,
    pub context: u64,
    pub is_alive: bool,
    /// The bytes that were last set, by property and index.
    properties: BTreeMap<(&'static str, Vec<u64>), Vec<u8>>,
    variables: BTreeMap<&'static CStr, u64>,
    /// Of a variable that has been set. Objects of one class share a type.
    value_type: Option<(&'static str, &'static str)>,
    mapped_levels: BTreeSet<u64>,
}

/// Destroyed objects stay, since their handles must stay stale.
#[derive(Clone, Default)]
pub struct State {
    pub objects: BTreeMap<u64, Object>,
}

#[derive(Debug)]
pub enum Verdict {
    MustSucceed,
    /// With one of these codes, for a call that has several faults.
    MustFail(Vec<Code>),
    /// It depends on rules that other tests cover.
    Open,
}

fn level_of(call: &Call) -> u64 {
    match call.function.verb {
        "MapEx" => call.word(2),
        "UnmapEx" => call.word(1),
        _ => 0,
    }
}

impl State {
    pub fn add(&mut self, handle: u64, kind: &'static str, context: u64) {
        let object = Object { kind, context, is_alive: true, ..Object::default() };
        assert!(handle != 0 && self.objects.insert(handle, object).is_none(), "{handle:#x} again");
    }

    pub fn live(&self, handle: u64) -> Option<&Object> {
        self.objects.get(&handle).filter(|object| object.is_alive)
    }

    fn count(&self, handle: u64, (property, is_of_context): (&'static str, bool)) -> u64 {
        let object = &self.objects[&handle];
        let holder = if is_of_context { &self.objects[&object.context] } else { object };
        let at_first = match property {
            "VariableCount" => holder.variables.len() as u64,
            _ => (holder.kind == "GeometryTriangles").into(),
        };
        holder.properties.get(&(property, Vec::new())).map_or(at_first, |bytes| as_word(bytes))
    }

    fn value_type(&self, call: &Call) -> Option<(&'static str, &'static str)> {
        let ty = call.function.value_type()?;
        let target = self.live(call.word(1)).filter(|_| call.function.verb == "SetObject");
        Some((ty, target.map_or("", |it| if NODES.contains(&it.kind) { "node" } else { it.kind })))
    }

    fn has_cycle(&self, node: u64, path: &mut Vec<u64>) -> bool {
        let Some(object) = self.live(node) else { return false };
        if path.contains(&node) {
            return true;
        }
        path.push(node);
        let mut children = object.properties.iter().filter(|((name, _), _)| *name == "Child");
        let has_cycle = children.any(|(_, child)| self.has_cycle(as_word(child), path));
        path.pop();
        has_cycle
    }

    pub fn predict(&self, call: &Call) -> Verdict {
        let function = call.function;
        if function.name.contains("RemoteDevice") && function.parameters.is_empty() {
            return Verdict::MustFail(vec![Code::NOT_SUPPORTED]);
        }
        let mut faults = Vec::new();
        let has_subject = function.parameters[0] == Parameter::Handle;
        if has_subject {
            let wanted = function.kinds_at(0)[0];
            match self.live(call.word(0)).filter(|it| it.kind == wanted) {
                Some(subject) => faults = self.faults_of_state(call, subject),
                None if wanted == "Context" => {
                    return Verdict::MustFail(vec![Code::INVALID_CONTEXT]);
                }
                None => return Verdict::MustFail(vec![Code::INVALID_VALUE]),
            }
        }
        if (has_subject.into()..call.arguments.len()).any(|place| self.is_bad(call, place)) {
            faults.push(Code::INVALID_VALUE);
            if function.verb == "GetDevicePointer" {
                faults.extend([Code::INVALID_DEVICE, Code::INVALID_CONTEXT]);
            }
        }
        match faults.is_empty() {
            false => Verdict::MustFail(faults),
            true if has_no_further_rules(function) => Verdict::MustSucceed,
            true => Verdict::Open,
        }
    }

    /// Whether an argument is null, stale, foreign or of the wrong kind.
    fn is_bad(&self, call: &Call, place: usize) -> bool {
        let (function, word) = (call.function, call.word(place));
        let suits = |it: &Object| {
            it.context == self.objects[&call.word(0)].context
                && function.kinds_at(place).contains(&it.kind)
        };
        match word {
            0 => !function.allows_null_at(place),
            _ => {
                function.parameters[place] == Parameter::Handle
                    && !self.live(word).is_some_and(suits)
            }
        }
    }

    fn faults_of_state(&self, call: &Call, subject: &Object) -> Vec<Code> {
        let (function, this) = (call.function, call.word(0));
        let (verb, is_mapped) = (function.verb, subject.mapped_levels.contains(&level_of(call)));
        let is_past_count =
            function.counted_by().is_some_and(|it| call.word(1) >= self.count(this, it));
        let type_fault = match (self.value_type(call), subject.value_type) {
            (Some(_), None) if verb.starts_with("Get") => Some(Code::INVALID_VALUE),
            (Some(("UserData", _)), Some((own, _)))
                if verb.starts_with("Get") && own != "Object" =>
            {
                None
            }
            // Its size may be refused first.
            (Some(("UserData", _)), _) if verb.starts_with("Set") => None,
            (Some((wanted, class)), Some((own, own_class))) => {
                let differs = wanted != own || (verb == "SetObject" && class != own_class);
                differs.then_some(Code::TYPE_MISMATCH)
            }
            _ => None,
        };
        let owns = |variable| subject.variables.values().any(|&own| own == variable);
        let faults = [
            (is_past_count, Code::INVALID_VALUE),
            (verb == "SetRemoteDevice", Code::NOT_SUPPORTED),
            (verb == "Map" && is_mapped, Code::ALREADY_MAPPED),
            (verb.starts_with("Unmap") && !is_mapped, Code::INVALID_VALUE),
            (verb == "Validate" && self.has_cycle(this, &mut Vec::new()), Code::INVALID_CONTEXT),
            (verb == "RemoveVariable" && !owns(call.word(1)), Code::VARIABLE_NOT_FOUND),
            (
                verb == "DeclareVariable" && subject.variables.contains_key(call.text(1)),
                Code::VARIABLE_REDECLARED,
            ),
            (
                verb == "DeclareVariable"
                    && !call.text(1).to_string_lossy().starts_with(char::is_alphabetic),
                Code::ILLEGAL_SYMBOL,
            ),
        ];
        faults
            .into_iter()
            .filter_map(|(applies, code)| applies.then_some(code))
            .chain(type_fault)
            .collect()
    }

    /// What the outputs of a call that has succeeded must hold, where the model knows.
    pub fn expected_output(&self, call: &Call) -> Option<Vec<u8>> {
        let (function, this) = (call.function, call.word(0));
        let subject = self.live(this).filter(|_| !function.verb.starts_with("Set"))?;
        let as_handle =
            |handle: u64| Some(self.live(handle).map_or(0, |_| handle).to_le_bytes().into());
        match function.verb {
            "GetContext" => return as_handle(subject.context),
            "QueryVariable" => {
                return as_handle(*subject.variables.get(call.text(1)).unwrap_or(&0));
            }
            "GetVariableCount" => {
                return Some((subject.variables.len() as u32).to_le_bytes().into());
            }
            "GetVariable" => {
                let own = subject.variables.values().find(|&&it| it == call.result());
                return as_handle(*own.unwrap_or(&0));
            }
            _ => {}
        }
        let bytes = subject.properties.get(&key_of(call, function)?)?;
        let gives_handle = function.parameters.last() == Some(&Parameter::Out("Handle".into()));
        if gives_handle { as_handle(as_word(bytes)) } else { Some(bytes.clone()) }
    }

    /// Follows a call that has succeeded. One that failed must have changed nothing.
    pub fn apply(&mut self, call: &Call) {
        let (function, this) = (call.function, call.word(0));
        if let Some(kind) = function.creates() {
            let made = call.result();
            self.add(
                made,
                kind,
                if kind == "Context" { made } else { self.objects[&this].context },
            );
        }
        if function.verb.starts_with("Set") && self.objects.contains_key(&this) {
            return self.set(call);
        }
        let Some(subject) = self.objects.get_mut(&this) else { return };
        let mut gone = Vec::new();
        match function.verb {
            "DeclareVariable" => _ = subject.variables.insert(call.text(1), call.result()),
            "Map" | "MapEx" => {
                assert!(subject.mapped_levels.insert(level_of(call)), "mapped twice")
            }
            "Unmap" | "UnmapEx" => _ = subject.mapped_levels.remove(&level_of(call)),
            "RemoveVariable" => {
                subject.variables.retain(|_, &mut variable| variable != call.word(1));
                gone.push(call.word(1));
            }
            "Destroy" => gone.extend(subject.variables.values().chain([&this])),
            _ => {}
        }
        for (handle, object) in self.objects.iter_mut().filter(|_| !gone.is_empty()) {
            object.is_alive &= !gone.contains(handle) && !gone.contains(&object.context);
        }
    }

    fn set(&mut self, call: &Call) {
        let (function, this, value_type) = (call.function, call.word(0), self.value_type(call));
        let property = function.property().unwrap();
        let subject = self.objects.get_mut(&this).unwrap();
        subject.value_type = value_type;
        subject.properties.retain(|(other, _), _| match (function.kind, property) {
            ("Variable", _) => false,
            ("Buffer", "Format") => *other != "ElementSize",
            ("Buffer", _) if property.starts_with("Size") => !other.starts_with("Size"),
            ("GeometryInstance", _) if property.starts_with("Geometry") => {
                !other.starts_with("Geometry")
            }
            _ => true,
        });
        let has_array = function.parameters.iter().any(|it| matches!(it, Parameter::Array(_)));
        if let Some(getter) =
            function.getter().filter(|_| !has_array && !ADJUSTED.contains(&property))
        {
            let values = (getter.input_count()..call.arguments.len()).flat_map(|it| call.bytes(it));
            subject.properties.insert(key_of(call, getter).unwrap(), values.collect());
        }
        // What lay past a new count is forgotten.
        for (&handle, object) in self.objects.iter_mut().filter(|_| property.ends_with("Count")) {
            let Object { kind, context, properties, .. } = object;
            properties.retain(|(name, index), _| {
                let count =
                    Function::find(kind, &format!("Get{name}")).and_then(Function::counted_by);
                let holder = |is_of_context| if is_of_context { *context } else { handle };
                !count.is_some_and(|it| {
                    (it.0, holder(it.1)) == (property, this) && index[0] >= call.word(1)
                })
            });
        }
    }
}

/// The property and the index that a getter, or its setter, is called for.
fn key_of(call: &Call, getter: &Function) -> Option<(&'static str, Vec<u64>)> {
    Some((getter.property()?, (1..getter.input_count()).map(|place| call.word(place)).collect()))
}

/// Whether the model knows all that can be wrong with a call.
fn has_no_further_rules(function: &Function) -> bool {
    let is_modelled = |(place, parameter): (usize, &Parameter)| match parameter {
        Parameter::Handle | Parameter::Out(_) => true,
        Parameter::Text => function.verb.ends_with("Variable") || function.kind == "Acceleration",
        Parameter::Number(_) if place == 1 && function.counted_by().is_some() => true,
        Parameter::Number(_) | Parameter::In(_) => function.kind == "Variable",
        Parameter::Array(_) | Parameter::Callback => false,
    };
    let verbs = ["Get", "Set", "Create", "Destroy", "Declare", "Query", "Remove", "Unmap", "Is"];
    let has_rules = ["GetChildType", "GetProgressiveUpdateReady", "GetSize", "SetBuilder"]
        .contains(&function.verb);
    verbs.iter().any(|verb| function.verb.starts_with(verb))
        && !has_rules
        && function.parameters.iter().enumerate().all(is_modelled)
}
