//! Makes calls, and holds the library's answers against the model's.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::call::{Argument, Call};
use super::choose::{Chooser, SOURCE};
use super::function::{FUNCTIONS, Function};
use super::state::{State, Verdict};
use crate::support::*;

/// The first launch indices meet a triangle, a custom primitive and nothing.
const PICTURE: [f32; 3] = [(3.0 + 2.0) * 2.0, (4.0 + 2.0) * 2.0, -2.0];

/// Calls the function for a kind and a verb, and gives its last output.
macro_rules! call {
    ($driver:expr, $kind:expr, $verb:expr $(, $argument:expr)*) => {{
        let inputs = [$(Argument::from($argument)),*];
        $driver.perform(&mut Call::new(Function::find($kind, $verb).unwrap(), &inputs))
    }};
}

#[derive(Clone)]
pub struct Driver {
    random: Rng,
    state: State,
    /// With only some of the functions, a scene lasts long enough for deep paths to be reached.
    functions: Vec<&'static Function>,
    /// While other threads use the same objects, the model cannot know their state.
    is_alone: bool,
    context: u64,
    output: u64,
    history: Vec<String>,
    pub calls: u64,
    pub pictures_compared: u64,
    pub succeeded: BTreeSet<&'static str>,
}

impl Drop for Driver {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("after:\n{}", self.history.join("\n"));
        }
    }
}

impl Driver {
    /// Starts with a scene that works, and another context for foreign handles.
    pub fn new(seed: u64) -> Result<Self> {
        let mut random = Rng::with_seed(seed);
        let share = random.choice([0.05, 0.1, 0.3, 1.0]).unwrap();
        let mut driver = Driver {
            functions: FUNCTIONS.iter().filter(|_| random.f32() < share).collect(),
            random,
            state: State::default(),
            is_alone: true,
            context: 0,
            output: 0,
            history: vec![format!("seed {seed}")],
            calls: 0,
            pictures_compared: 0,
            succeeded: BTreeSet::new(),
        };
        for _ in 0..2 {
            driver.context = call!(driver, "Context", "Create")?;
            driver.build_scene()?;
        }
        Ok(driver)
    }

    /// A driver for another thread.
    pub fn share(&mut self) -> Self {
        self.is_alone = false;
        let mut other = self.clone();
        other.random = self.random.fork();
        other
    }

    fn perform(&mut self, call: &mut Call) -> Result<u64> {
        let verdict = if self.is_alone { self.state.predict(call) } else { Verdict::Open };
        let context = self.state.objects.get(&call.word(0)).map_or(self.context, |it| it.context);
        self.history.push(call.to_string());
        self.calls += 1;
        let outcome = call.invoke(context);
        match (&verdict, &outcome) {
            (Verdict::Open, _) | (Verdict::MustSucceed, Ok(())) => {}
            (Verdict::MustFail(codes), Err(error)) if codes.contains(&error.code) => {}
            _ => panic!("{call}: expected {verdict:?}, got {outcome:?}"),
        }
        outcome.inspect_err(|error| self.history.push(format!("    {error}")))?;
        self.succeeded.insert(call.function.name);
        if self.is_alone {
            if let Some(expected) = self.state.expected_output(call) {
                let outputs = call.function.input_count()..call.arguments.len();
                if outputs.clone().all(|place| call.word(place) != 0) {
                    assert_eq!(
                        Vec::from_iter(outputs.flat_map(|it| call.bytes(it))),
                        expected,
                        "{call}"
                    );
                }
            }
            self.state.apply(call);
        }
        Ok(call.result())
    }

    fn chooser(&mut self) -> Chooser<'_> {
        Chooser { random: &mut self.random, state: &self.state, context: self.context }
    }

    /// Makes a random call, and some that go with it. Any of them may fail.
    pub fn step(&mut self) -> Result {
        if self.random.u32(..12) == 0 {
            return self.launch_twice();
        }
        let function = self.random.choice(self.functions.iter().copied()).unwrap();
        if !self.is_alone && function.creates().is_some() {
            return Ok(());
        }
        let mut call = self.chooser().call(function);
        if function.name == "rtContextDestroy" && call.word(0) == self.context && self.random.bool()
        {
            call.arguments[0] = call!(self, "Context", "Create")?.into();
        }
        if self.is_alone && self.random.bool() {
            self.prepare(&mut call)?;
        }
        let result = self.perform(&mut call)?;
        if let Some(getter) = function.getter() {
            let mut question = self.chooser().call(getter);
            let is_key = |&place: &usize| getter.parameters[place] == function.parameters[place];
            let keys = if getter.input_count() < getter.parameters.len() {
                getter.input_count()
            } else {
                1
            };
            for place in (0..keys).take_while(is_key) {
                question.arguments[place] = call.arguments[place].clone();
            }
            self.perform(&mut question)?;
        } else if function.verb.starts_with("Map") && self.random.u32(..8) != 0 {
            if function.verb == "Map" && self.is_alone {
                let bytes = self.byte_size(call.word(0))?;
                let junk = self.chooser().floats(bytes);
                // SAFETY: the buffer is mapped, and has this many bytes.
                unsafe { (result as *mut u8).copy_from(junk.as_ptr(), junk.len()) };
            }
            call!(self, "Buffer", "UnmapEx", call.word(0), call.word(2))?;
        }
        Ok(())
    }

    /// Meets the conditions of the calls that chance would seldom let succeed.
    fn prepare(&mut self, call: &mut Call) -> Result {
        let (Function { kind, verb, .. }, this) = (call.function, call.word(0));
        match *verb {
            "RemoveVariable" => {
                call.arguments[1] = call!(self, kind, "DeclareVariable", this, c"spare")?.into()
            }
            "GetVariable" => _ = call!(self, kind, "DeclareVariable", this, c"spare")?,
            "MapEx" => call.arguments[3] = 0.into(),
            _ if verb.starts_with("Launch") => call.arguments[1] = 0.into(),
            "SetElementSize" => {
                _ = call!(self, kind, "SetFormat", this, u64::from(Format::USER.0))?
            }
            _ if call.function.value_type().is_some() => {
                let material = call!(self, "Material", "Create", self.context)?;
                call.arguments[0] =
                    call!(self, "Material", "DeclareVariable", material, c"gain")?.into();
            }
            _ => {}
        }
        Ok(())
    }

    fn byte_size(&mut self, buffer: u64) -> Result<usize> {
        let mut size = Call::new(Function::find("Buffer", "GetSize3D").unwrap(), &[buffer.into()]);
        self.perform(&mut size)?;
        let elements: u64 = (1..4).map(|place| size.received(place)).product();
        Ok((elements * call!(self, "Buffer", "GetElementSize", buffer)?) as usize)
    }

    fn picture(&mut self) -> Result<Vec<u8>> {
        // The output may have become a texture too, and so feed one launch into the next.
        _ = self.take_output();
        call!(self, "Context", "Launch1D", self.context, 0, PICTURE.len() as u64)?;
        self.take_output()
    }

    /// Leaves zeros.
    fn take_output(&mut self) -> Result<Vec<u8>> {
        if !self.is_alone {
            return Ok(Vec::new());
        }
        let mut bytes = vec![0; self.byte_size(self.output)?];
        let start = call!(self, "Buffer", "Map", self.output)?;
        // SAFETY: the buffer is mapped, and has this many bytes.
        unsafe { std::ptr::swap_nonoverlapping(start as *mut u8, bytes.as_mut_ptr(), bytes.len()) };
        call!(self, "Buffer", "Unmap", self.output).map(|_| bytes)
    }

    /// A launch that follows the edits must give what one gives that looks at the whole graph again.
    fn launch_twice(&mut self) -> Result {
        let patched = self.picture()?;
        if self.is_alone {
            let count = call!(self, "Context", "GetRayTypeCount", self.context)?;
            call!(self, "Context", "SetRayTypeCount", self.context, count + 1)?;
            call!(self, "Context", "SetRayTypeCount", self.context, count)?;
            assert_eq!(self.picture(), Ok(patched));
            self.pictures_compared += 1;
        }
        Ok(())
    }

    fn declare(&mut self, name: &'static std::ffi::CStr, verb: &str, value: u64) -> Result {
        let variable = call!(self, "Context", "DeclareVariable", self.context, name)?;
        call!(self, "Variable", verb, variable, value).map(drop)
    }

    fn buffer(&mut self, flags: u64, format: Format, length: u64) -> Result<u64> {
        let buffer = call!(self, "Buffer", "Create", self.context, flags)?;
        call!(self, "Buffer", "SetFormat", buffer, u64::from(format.0))?;
        call!(self, "Buffer", "SetSize1D", buffer, length).map(|_| buffer)
    }

    fn parent(&mut self, kind: &str, children: &[u64]) -> Result<u64> {
        let node = call!(self, kind, "Create", self.context)?;
        call!(self, kind, "SetChildCount", node, children.len() as u64)?;
        for (index, &child) in (0..).zip(children) {
            call!(self, kind, "SetChild", node, index, child)?;
        }
        if kind != "Selector" {
            let acceleration = call!(self, "Acceleration", "Create", self.context)?;
            call!(self, "Acceleration", "SetBuilder", acceleration, c"Trbvh")?;
            call!(self, kind, "SetAcceleration", node, acceleration)?;
        }
        Ok(node)
    }

    /// Has an object of every kind.
    fn build_scene(&mut self) -> Result {
        let context = self.context;
        let names = [c"start", c"amplify", c"hit", c"miss", c"bound", c"intersect", c"visit"];
        let [start, amplify, hit, miss, bound, intersect, visit] = names.map(|name| {
            call!(self, "Program", "CreateFromPTXString", context, &**SOURCE, name).unwrap()
        });
        call!(self, "Context", "SetEntryPointCount", context, 1)?;
        call!(self, "Context", "SetRayTypeCount", context, 1)?;
        call!(self, "Context", "SetRayGenerationProgram", context, 0, start)?;
        call!(self, "Context", "SetMissProgram", context, 0, miss)?;
        let material = call!(self, "Material", "Create", context)?;
        call!(self, "Material", "SetClosestHitProgram", material, 0, hit)?;

        let vertices = self.buffer(1, Format::FLOAT3, 3)?;
        let mapped = call!(self, "Buffer", "Map", vertices)?;
        // SAFETY: the buffer is mapped, and has three vertices.
        unsafe { (mapped as *mut Triangle).write_unaligned(TRIANGLE) };
        call!(self, "Buffer", "Unmap", vertices)?;
        let mesh = call!(self, "GeometryTriangles", "Create", context)?;
        call!(
            self,
            "GeometryTriangles",
            "SetVertices",
            mesh,
            3,
            vertices,
            0,
            12,
            u64::from(Format::FLOAT3.0)
        )?;
        let plate = call!(self, "Geometry", "Create", context)?;
        call!(self, "Geometry", "SetBoundingBoxProgram", plate, bound)?;
        call!(self, "Geometry", "SetIntersectionProgram", plate, intersect)?;
        let [meshes, plates] =
            [("GeometryTriangles", mesh), ("Geometry", plate)].map(|(kind, surface)| {
                call!(self, kind, "SetPrimitiveCount", surface, 1)?;
                let instance = call!(self, "GeometryInstance", "Create", context)?;
                call!(self, "GeometryInstance", &format!("Set{kind}"), instance, surface)?;
                call!(self, "GeometryInstance", "SetMaterialCount", instance, 1)?;
                call!(self, "GeometryInstance", "SetMaterial", instance, 0, material)?;
                self.parent("GeometryGroup", &[instance])
            });
        let transform = call!(self, "Transform", "Create", context)?;
        call!(self, "Transform", "SetChild", transform, meshes?)?;
        let selector = self.parent("Selector", &[plates?])?;
        call!(self, "Selector", "SetVisitProgram", selector, visit)?;
        let top = self.parent("Group", &[transform, selector])?;
        self.output = self.buffer(2, Format::FLOAT, PICTURE.len() as u64)?;
        for (name, object) in [(c"top", top), (c"output", self.output), (c"callee", amplify)] {
            self.declare(name, "SetObject", object)?;
        }
        self.declare(c"gain", "Set1f", 2f32.to_bits().into())?;

        let (image, stream) =
            (self.buffer(2, Format::FLOAT4, 3)?, self.buffer(0x10, Format::UNSIGNED_BYTE4, 3)?);
        call!(self, "Buffer", "BindProgressiveStream", stream, image)?;
        let sampler = call!(self, "TextureSampler", "Create", context)?;
        call!(self, "TextureSampler", "SetBuffer", sampler, 0, 0, image)?;
        let id = call!(self, "TextureSampler", "GetId", sampler)?;
        self.declare(c"image", "Set1i", id)?;
        let stage =
            call!(self, "PostProcessingStage", "CreateBuiltin", context, c"TonemapperSimple")?;
        for name in [c"input_buffer", c"output_buffer"] {
            let variable = call!(self, "PostProcessingStage", "DeclareVariable", stage, name)?;
            call!(self, "Variable", "SetObject", variable, image)?;
        }
        call!(self, "CommandList", "Create", context)?;
        let list = call!(self, "CommandList", "Create", context)?;
        call!(self, "CommandList", "AppendPostprocessingStage", list, stage, 3, 1)?;
        call!(self, "CommandList", "Finalize", list).map(drop)
    }

    /// Whatever has happened to the context, it must render a new scene once the old one is gone.
    pub fn finish(&mut self) -> Result {
        self.is_alone = false;
        let (objects, context) = (std::mem::take(&mut self.state.objects), self.context);
        let others =
            objects.iter().filter(|&(&handle, it)| handle != context && it.kind != "Variable");
        for (&handle, object) in others.filter(|(_, it)| it.is_alive) {
            // It may have gone with its context, or by another thread's call.
            _ = call!(self, object.kind, "Destroy", handle);
        }
        if call!(self, "Context", "Compile", context).is_err() {
            return Ok(());
        }
        while let Ok(variable) = call!(self, "Context", "GetVariable", context, 0) {
            call!(self, "Context", "RemoveVariable", context, variable)?;
        }
        call!(self, "Context", "SetEntryPointCount", context, 0)?;
        call!(self, "Context", "SetRayTypeCount", context, 0)?;
        call!(self, "Context", "SetExceptionEnabled", context, u64::from(Exception::ALL.0), 0)?;
        self.state.add(context, "Context", context);
        self.is_alone = true;
        self.build_scene()?;
        assert_eq!(self.picture()?, bytemuck::bytes_of(&PICTURE));
        call!(self, "Context", "Destroy", context).map(drop)
    }
}
