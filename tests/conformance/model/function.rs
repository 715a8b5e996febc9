//! Each export, as its name and its signature describe it.

use std::sync::LazyLock;

use crate::support::*;

/// The kinds of object, as the names of their functions start. None starts a later one.
const KINDS: [&str; 16] = [
    "Acceleration",
    "Buffer",
    "CommandList",
    "Context",
    "GeometryGroup",
    "GeometryInstance",
    "GeometryTriangles",
    "Geometry",
    "Group",
    "Material",
    "PostProcessingStage",
    "Program",
    "Selector",
    "TextureSampler",
    "Transform",
    "Variable",
];
pub const NODES: [&str; 4] = ["Group", "GeometryGroup", "Selector", "Transform"];
const VALUES: [&str; 7] =
    ["Buffer", "TextureSampler", "Program", "Group", "GeometryGroup", "Selector", "Transform"];

/// The exports that the client has no use for.
const REMOTE: [(&str, &[&str]); 6] = [
    ("rtContextSetRemoteDevice", &["Handle", "usize"]),
    ("rtRemoteDeviceCreate", &[]),
    ("rtRemoteDeviceDestroy", &[]),
    ("rtRemoteDeviceGetAttribute", &[]),
    ("rtRemoteDeviceRelease", &[]),
    ("rtRemoteDeviceReserve", &[]),
];

#[derive(Clone, Debug, PartialEq)]
pub enum Parameter {
    Handle,
    Text,
    Callback,
    /// With the name of its type, as are the next three.
    Number(String),
    In(String),
    Out(String),
    /// To as many items as another argument says.
    Array(String),
}

impl Parameter {
    fn new(ty: &str) -> Self {
        let ty = ty.replace(' ', "");
        let inside = |start: &str| Some(ty.strip_prefix(start)?.trim_end_matches('>').to_owned());
        match &*ty {
            "Handle" => Parameter::Handle,
            "Text" => Parameter::Text,
            _ if ty.ends_with("Callback>") => Parameter::Callback,
            _ => (inside("Out<").map(Parameter::Out))
                .or(inside("Option<&").map(Parameter::In))
                .or(inside("*const").or(inside("*mut")).map(Parameter::Array))
                .unwrap_or(Parameter::Number(ty)),
        }
    }

    pub fn is_out(&self) -> bool {
        matches!(self, Parameter::Out(_))
    }
}

pub fn size_of_type(ty: &str) -> usize {
    match ty.trim_matches(['[', ']']).split_once(';') {
        Some((item, count)) => size_of_type(item) * count.parse::<usize>().unwrap(),
        None if ty.starts_with('*') || ty.ends_with("64") => 8,
        None if matches!(ty, "usize" | "Handle" | "Text") => 8,
        None => 4,
    }
}

/// The C convention passes integers and floats apart, and lets a caller pass more than are read.
pub type Padded =
    unsafe extern "C" fn(u64, u64, u64, u64, u64, u64, u64, f64, f64, f64, f64) -> Code;

pub struct Function {
    pub name: &'static str,
    /// Empty for the functions of the library and its devices.
    pub kind: &'static str,
    /// The rest of the name.
    pub verb: &'static str,
    pub parameters: Vec<Parameter>,
    pub address: Padded,
}

pub static FUNCTIONS: LazyLock<Vec<Function>> = LazyLock::new(|| {
    let describe = |&(name, types): &(&'static str, &[&str])| {
        let kind = KINDS.into_iter().find(|&kind| name[2..].starts_with(kind)).unwrap_or_default();
        let parameters = types.iter().copied().map(Parameter::new).collect();
        // SAFETY: no function has more parameters of either class than the type.
        let address = unsafe { export(name) };
        Function { name, kind, verb: &name[2 + kind.len()..], parameters, address }
    };
    raw::SIGNATURES.iter().chain(&REMOTE).map(describe).collect()
});

impl Function {
    pub fn find(kind: &str, verb: &str) -> Option<&'static Function> {
        FUNCTIONS.iter().find(|it| it.kind == kind && it.verb == verb)
    }

    pub fn creates(&self) -> Option<&'static str> {
        let made = self.verb.starts_with("Create").then_some(self.kind);
        made.filter(|kind| !kind.is_empty())
            .or((self.verb == "DeclareVariable").then_some("Variable"))
    }

    /// The kinds of object that a handle in this place may name.
    pub fn kinds_at(&self, place: usize) -> Vec<&'static str> {
        vec![match self.verb {
            verb if place == 0 && verb.starts_with("Create") => "Context",
            _ if place == 0 => self.kind,
            "SetChild" if self.kind == "GeometryGroup" => "GeometryInstance",
            "SetChild" => return NODES.into(),
            "SetObject" => return VALUES.into(),
            "AppendPostprocessingStage" => "PostProcessingStage",
            verb => KINDS.into_iter().find(|&kind| verb.ends_with(kind)).unwrap_or("Buffer"),
        }]
    }

    pub fn allows_null_at(&self, place: usize) -> bool {
        match (&self.parameters[place], self.verb) {
            (Parameter::Handle, verb) => {
                let is_optional =
                    ["Program", "Acceleration", "Indices"].map(|it| verb.ends_with(it));
                place > 0 && verb.starts_with("Set") && is_optional.contains(&true)
            }
            (Parameter::Array(_) | Parameter::Callback | Parameter::Number(_), _) => true,
            (_, "GetProgressiveUpdateReady") => place > 1,
            (_, verb) => matches!(
                verb,
                "GetPrintLaunchIndex" | "GetMatrix" | "SetMatrix" | "SetPreTransformMatrix"
            ),
        }
    }

    /// What a getter or a setter concerns. `1f` and `1fv` are two ways to one property.
    pub fn property(&self) -> Option<&'static str> {
        let name = self.verb.strip_prefix("Get").or(self.verb.strip_prefix("Set"))?;
        Some(if self.kind == "Variable" { name.trim_end_matches('v') } else { name })
    }

    /// The type that a variable must have for this call, or gets from it.
    pub fn value_type(&self) -> Option<&'static str> {
        let is_type = |name: &&str| {
            name.starts_with(char::is_numeric)
                || ["Matrix", "UserData", "Object"].iter().any(|it| name.starts_with(it))
        };
        self.property().filter(|_| self.kind == "Variable").filter(is_type)
    }

    /// The getter that belongs to a setter.
    pub fn getter(&self) -> Option<&'static Function> {
        Function::find(self.kind, &format!("Get{}", self.verb.strip_prefix("Set")?))
    }

    /// How many arguments come before the first output.
    pub fn input_count(&self) -> usize {
        self.parameters.iter().take_while(|it| !it.is_out()).count()
    }

    /// For a function whose second argument is an index: the property that counts the places, and
    /// whether that is one of the context's.
    pub fn counted_by(&self) -> Option<(&'static str, bool)> {
        Some(match self.property().unwrap_or(self.verb) {
            "Child" | "ChildType" if self.kind != "Transform" => ("ChildCount", false),
            "Material" | "FlagsPerMaterial" => ("MaterialCount", false),
            "Variable" => ("VariableCount", false),
            "RayGenerationProgram" | "ExceptionProgram" => ("EntryPointCount", true),
            "MissProgram" | "AnyHitProgram" | "ClosestHitProgram" => ("RayTypeCount", true),
            name if name.starts_with("Launch") => ("EntryPointCount", true),
            _ => return None,
        })
    }
}
