//! Buffers and samplers that are made from OpenGL objects.

use super::*;

entry_points! {
    rtBufferCreateFromGLBO(_context: TheContext, flags: u32, name: u32, out: Out<Handle>) =>
        |cx| cx.make(out, |cx| cx.create_gl_buffer(flags, name));
    rtTextureSamplerCreateFromGLImage(
        _context: TheContext, name: u32, target: u32, out: Out<Handle>
    ) =>
        |cx| cx.make(out, |cx| cx.create_gl_sampler(name, target));
}

macro_rules! shared_with_gl {
    ($($key:ty: $get_name:ident $register:ident $unregister:ident;)*) => { entry_points! {$(
        $get_name(this: $key, out: Out<u32>) => |cx| out.write(cx.gl_name(this.into()));
        $register(this: $key) => |cx| cx.set_gl_registered(this.into(), true);
        $unregister(this: $key) => |cx| cx.set_gl_registered(this.into(), false);
    )*}};
}

shared_with_gl! {
    BufferKey: rtBufferGetGLBOId rtBufferGLRegister rtBufferGLUnregister;
    SamplerKey: rtTextureSamplerGetGLImageId rtTextureSamplerGLRegister rtTextureSamplerGLUnregister;
}
