//! The part of OpenGL that we use. Constants have their own names, less `GL_`.

use std::ffi::c_char;

crate::functions! {
    get_string = glGetString(u32) -> *const c_char;
    get_integer = glGetIntegerv(u32, *mut i32);
    get_error = glGetError() -> u32;
    pixel_store = glPixelStorei(u32, i32);
    clamp_colour = glClampColor(u32, u32);

    is_buffer = glIsBuffer(u32) -> u8;
    gen_buffers = glGenBuffers(i32, *mut u32);
    delete_buffers = glDeleteBuffers(i32, *const u32);
    bind_buffer = glBindBuffer(u32, u32);
    buffer_parameter = glGetBufferParameteriv(u32, u32, *mut i32);
    buffer_parameter_64 = glGetBufferParameteri64v(u32, u32, *mut i64);
    buffer_data = glBufferData(u32, isize, *const u8, u32);
    buffer_sub_data = glBufferSubData(u32, isize, isize, *const u8);
    get_buffer_sub_data = glGetBufferSubData(u32, isize, isize, *mut u8);
    copy_buffer_sub_data = glCopyBufferSubData(u32, u32, isize, isize, isize);

    is_texture = glIsTexture(u32) -> u8;
    bind_texture = glBindTexture(u32, u32);
    level_parameter = glGetTexLevelParameteriv(u32, i32, u32, *mut i32);
    get_tex_image = glGetTexImage(u32, i32, u32, u32, *mut u8);

    is_renderbuffer = glIsRenderbuffer(u32) -> u8;
    bind_renderbuffer = glBindRenderbuffer(u32, u32);
    renderbuffer_parameter = glGetRenderbufferParameteriv(u32, u32, *mut i32);
    gen_framebuffers = glGenFramebuffers(i32, *mut u32);
    delete_framebuffers = glDeleteFramebuffers(i32, *const u32);
    bind_framebuffer = glBindFramebuffer(u32, u32);
    framebuffer_renderbuffer = glFramebufferRenderbuffer(u32, u32, u32, u32);
    attachment_parameter = glGetFramebufferAttachmentParameteriv(u32, u32, u32, *mut i32);
    read_pixels = glReadPixels(i32, i32, i32, i32, u32, u32, *mut u8);
}

pub const VERSION: u32 = 0x1F02;

/// A target, and the query for what is bound to it.
pub type BindingPoint = (u32, u32);
pub const ARRAY_BUFFER: BindingPoint = (0x8892, 0x8894);
pub const COPY_READ_BUFFER: BindingPoint = (0x8F36, 0x8F36);
pub const PIXEL_PACK_BUFFER: BindingPoint = (0x88EB, 0x88ED);
pub const READ_FRAMEBUFFER: BindingPoint = (0x8CA8, 0x8CAA);
pub const RENDERBUFFER: BindingPoint = (0x8D41, 0x8CA7);
pub const TEXTURE_1D: BindingPoint = (0x0DE0, 0x8068);
pub const TEXTURE_2D: BindingPoint = (0x0DE1, 0x8069);
pub const TEXTURE_3D: BindingPoint = (0x806F, 0x806A);
pub const TEXTURE_RECTANGLE: BindingPoint = (0x84F5, 0x84F6);
pub const TEXTURE_1D_ARRAY: BindingPoint = (0x8C18, 0x8C1C);
pub const TEXTURE_2D_ARRAY: BindingPoint = (0x8C1A, 0x8C1D);
pub const TEXTURE_CUBE_MAP: BindingPoint = (0x8513, 0x8514);
pub const TEXTURE_CUBE_MAP_ARRAY: BindingPoint = (0x9009, 0x900A);
/// The other five faces follow it.
pub const TEXTURE_CUBE_MAP_POSITIVE_X: u32 = 0x8515;

pub const BUFFER_SIZE: u32 = 0x8764;
pub const BUFFER_MAPPED: u32 = 0x88BC;
pub const BUFFER_ACCESS_FLAGS: u32 = 0x911F;
pub const BUFFER_IMMUTABLE_STORAGE: u32 = 0x821F;
pub const MAP_PERSISTENT_BIT: i32 = 0x40;
pub const STREAM_DRAW: u32 = 0x88E0;

/// Width, height and depth.
pub const TEXTURE_EXTENTS: [u32; 3] = [0x1000, 0x1001, 0x8071];
/// The bits of red, green, blue and alpha.
pub const TEXTURE_SIZES: [u32; 4] = [0x805C, 0x805D, 0x805E, 0x805F];
pub const TEXTURE_RED_TYPE: u32 = 0x8C10;
pub const RENDERBUFFER_EXTENTS: [u32; 2] = [0x8D42, 0x8D43];
pub const RENDERBUFFER_SIZES: [u32; 4] = [0x8D50, 0x8D51, 0x8D52, 0x8D53];
pub const RENDERBUFFER_SAMPLES: u32 = 0x8CAB;
pub const COLOR_ATTACHMENT0: u32 = 0x8CE0;
pub const FRAMEBUFFER_ATTACHMENT_COMPONENT_TYPE: u32 = 0x8211;

pub const BYTE: u32 = 0x1400;
pub const UNSIGNED_BYTE: u32 = 0x1401;
pub const SHORT: u32 = 0x1402;
pub const UNSIGNED_SHORT: u32 = 0x1403;
pub const INT: u32 = 0x1404;
pub const UNSIGNED_INT: u32 = 0x1405;
pub const FLOAT: u32 = 0x1406;
pub const HALF_FLOAT: u32 = 0x140B;
pub const UNSIGNED_NORMALIZED: u32 = 0x8C17;
pub const SIGNED_NORMALIZED: u32 = 0x8F9C;

pub const RED: u32 = 0x1903;
pub const RG: u32 = 0x8227;
pub const RGBA: u32 = 0x1908;
pub const RED_INTEGER: u32 = 0x8D94;
pub const RG_INTEGER: u32 = 0x8228;
pub const RGBA_INTEGER: u32 = 0x8D99;

pub const CLAMP_READ_COLOR: u32 = 0x891C;
pub const PACK_SWAP_BYTES: u32 = 0x0D00;
pub const PACK_ROW_LENGTH: u32 = 0x0D02;
pub const PACK_SKIP_ROWS: u32 = 0x0D03;
pub const PACK_SKIP_PIXELS: u32 = 0x0D04;
pub const PACK_ALIGNMENT: u32 = 0x0D05;
pub const PACK_SKIP_IMAGES: u32 = 0x806B;
pub const PACK_IMAGE_HEIGHT: u32 = 0x806C;
