//! An OpenGL context with no window, through EGL. Mesa gives one on any machine.

use std::ops::Deref;
use std::sync::LazyLock;

pub use glow::HasContext;
use khronos_egl as egl;

use super::*;

const PLATFORM_SURFACELESS: egl::Enum = 0x31DD;

static EGL: LazyLock<egl::DynamicInstance<egl::EGL1_5>> = LazyLock::new(|| {
    // SAFETY: this is the system's EGL.
    unsafe { egl::DynamicInstance::<egl::EGL1_5>::load_required() }
        .expect("these tests need EGL; run `scripts/setup.sh test`")
});

/// Current on the thread that makes it. When it is dropped, no OpenGL error may be pending.
pub struct OpenGl {
    functions: glow::Context,
    display: egl::Display,
    context: egl::Context,
}

impl Deref for OpenGl {
    type Target = glow::Context;

    fn deref(&self) -> &glow::Context {
        &self.functions
    }
}

impl OpenGl {
    /// That is the stricter profile.
    pub fn core_profile() -> Self {
        // SAFETY: this platform has no native display, and the null config stands for none.
        let (display, config) = unsafe {
            let none = [egl::ATTRIB_NONE];
            let display =
                EGL.get_platform_display(PLATFORM_SURFACELESS, egl::DEFAULT_DISPLAY, &none);
            (display.unwrap(), egl::Config::from_ptr(std::ptr::null_mut()))
        };
        EGL.initialize(display).unwrap();
        EGL.bind_api(egl::OPENGL_API).unwrap();
        let version = [egl::CONTEXT_MAJOR_VERSION, 4, egl::CONTEXT_MINOR_VERSION, 5, egl::NONE];
        let context = EGL.create_context(display, config, None, &version).unwrap();
        EGL.make_current(display, None, None, Some(context)).unwrap();
        let find = |name: &str| EGL.get_proc_address(name).map_or(std::ptr::null(), |it| it as _);
        // SAFETY: a context is current, and EGL gives its functions.
        OpenGl { functions: unsafe { glow::Context::from_loader_function(find) }, display, context }
    }

    /// Runs `work` with no context current.
    pub fn set_aside<T>(&self, work: impl FnOnce() -> T) -> T {
        EGL.make_current(self.display, None, None, None).unwrap();
        let result = work();
        EGL.make_current(self.display, None, None, Some(self.context)).unwrap();
        result
    }

    pub fn integers<const N: usize>(&self, names: [u32; N]) -> [i32; N] {
        // SAFETY: the tests ask only for single values.
        names.map(|name| unsafe { self.get_parameter_i32(name) })
    }

    /// A new texture, which stays bound.
    pub fn texture(&self, target: u32) -> glow::Texture {
        // SAFETY: takes no pointer.
        unsafe { self.create_texture().inspect(|&it| self.bind_texture(target, Some(it))).unwrap() }
    }

    /// A new buffer object.
    pub fn buffer<T: Pod>(&self, data: &[T]) -> glow::Buffer {
        // SAFETY: takes no pointer.
        unsafe { self.create_buffer() }.inspect(|&buffer| self.fill(buffer, data)).unwrap()
    }

    /// Gives a buffer object new storage.
    pub fn fill<T: Pod>(&self, buffer: glow::Buffer, data: &[T]) {
        // SAFETY: the slice carries its length.
        unsafe {
            self.bind_buffer(glow::COPY_WRITE_BUFFER, Some(buffer));
            let bytes = bytemuck::cast_slice(data);
            self.buffer_data_u8_slice(glow::COPY_WRITE_BUFFER, bytes, glow::DYNAMIC_DRAW);
        }
    }

    pub fn contents<const N: usize>(&self, buffer: glow::Buffer) -> [i32; N] {
        let mut data = [0; N];
        // SAFETY: the slice carries its length.
        unsafe {
            self.bind_buffer(glow::COPY_WRITE_BUFFER, Some(buffer));
            self.get_buffer_sub_data(
                glow::COPY_WRITE_BUFFER,
                0,
                bytemuck::cast_slice_mut(&mut data),
            );
        }
        data
    }
}

impl Drop for OpenGl {
    fn drop(&mut self) {
        // SAFETY: takes no pointer.
        let error = unsafe { self.get_error() };
        EGL.make_current(self.display, None, None, None).unwrap();
        EGL.destroy_context(self.display, self.context).unwrap();
        assert!(error == glow::NO_ERROR || std::thread::panicking(), "OpenGL error {error:#x}");
    }
}
