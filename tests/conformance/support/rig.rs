//! A context that is ready to run the programs of one topic.

use std::ops::Deref;
use std::path::Path;
use std::time::UNIX_EPOCH;

use super::*;

/// Lets tests share compiled code, but never with another build of the library.
pub fn shared_cache() -> PathBuf {
    let built = library_path().metadata().and_then(|file| file.modified()).unwrap();
    let stamp = built.duration_since(UNIX_EPOCH).unwrap().as_nanos();
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("kernels-{stamp}"))
}

/// A context with one entry point and one ray type.
pub struct Rig {
    context: Context,
    topic: &'static str,
    options: Options,
}

impl Deref for Rig {
    type Target = Context;

    fn deref(&self) -> &Context {
        &self.context
    }
}

impl Rig {
    pub fn new(topic: &'static str) -> Result<Self> {
        Self::with_options(topic, Options::default())
    }

    /// For tests that bring their own PTX, or need none.
    pub fn bare() -> Result<Self> {
        Self::new("probe")
    }

    pub fn with_options(topic: &'static str, options: Options) -> Result<Self> {
        let context = library().context()?;
        context.set_cache_folder(shared_cache())?;
        context.set_entry_point_count(1)?;
        context.set_ray_type_count(1)?;
        Ok(Self { context, topic, options })
    }

    /// A new program object for a function of the topic.
    pub fn load(&self, name: &str) -> Result<Program> {
        self.load_from(self.topic, name)
    }

    pub fn load_from(&self, topic: &'static str, name: &str) -> Result<Program> {
        self.program(ptx_with(topic, self.options), name)
    }

    /// Makes a function of the topic the ray generation program.
    pub fn start_with(&self, name: &str) -> Result<Program> {
        let program = self.load(name)?;
        self.set_ray_generation_program(0, program).map(|()| program)
    }

    /// Binds a new buffer of zeros to the context variable `name`.
    pub fn bind_zeros<T: Pod>(&self, name: &str, size: &[usize]) -> Result<Buffer> {
        let buffer = self.user_buffer::<T>(BufferType::INPUT_OUTPUT, size)?;
        buffer.write(&vec![T::zeroed(); size.iter().product()])?;
        self.set(name, buffer).map(|()| buffer)
    }

    /// Binds a new buffer that holds `data` to the context variable `name`.
    pub fn bind<T: Pod>(&self, name: &str, data: &[T]) -> Result<Buffer> {
        let buffer = self.input_buffer(Format::USER, data)?;
        self.set(name, buffer).map(|()| buffer)
    }

    /// Launches with a new buffer `output` of `length` elements, and returns them.
    pub fn output<T: Pod>(&self, length: usize, launch: &[usize]) -> Result<Vec<T>> {
        let output = self.bind_zeros::<T>("output", &[length])?;
        self.launch(0, launch)?;
        output.read()
    }

    /// Runs one thread of a function of the topic, and returns the words of its `output`.
    pub fn run<const N: usize>(&self, name: &str) -> Result<[i32; N]> {
        self.start_with(name)?;
        self.run_again()
    }

    /// Runs one thread of the program `start` in `ptx`, and returns the words of its `output`.
    pub fn run_ptx<const N: usize>(&self, ptx: impl AsRef<[u8]>) -> Result<[i32; N]> {
        self.set_ray_generation_program(0, self.program(ptx, "start")?)?;
        self.run_again()
    }

    pub fn run_again<const N: usize>(&self) -> Result<[i32; N]> {
        let output = self.output(N, &[1])?;
        Ok(std::array::from_fn(|index| output[index]))
    }
}

pub fn floats<const N: usize>(words: [i32; N]) -> [f32; N] {
    words.map(bytemuck::cast)
}
