//! Arrays, and references and objects for textures and surfaces.

use super::*;
use crate::textures::{Array, Format, Sampling, Shape, Source, Texture};

/// `CUDA_ARRAY_DESCRIPTOR`.
#[repr(C)]
struct FlatShape {
    width: usize,
    height: usize,
    format: Format,
}

/// The start of a `CUDA_RESOURCE_DESC`.
#[repr(C)]
struct Resource {
    kind: u32,
    /// An array or an address.
    place: u64,
    format: Format,
    /// A size in bytes; or a width, a height and a pitch.
    extents: [usize; 3],
}

#[repr(C)]
struct TextureDescription {
    sampling: Sampling,
    mipmapping: [u32; 5],
    border: [f32; 4],
}

fn unsupported<T>(what: &str) -> Result<T> {
    Err(Error::new(Code::NotSupported, what))
}

fn source(state: &State, resource: Option<&Resource>) -> Result<Source> {
    let &Resource { kind, place, format, extents } = given(resource)?;
    match kind {
        0 => state.array_source(Handle(place)),
        1 => unsupported("a mipmapped array"),
        2 => state.linear_source(place, format, extents[0]),
        3 => state.pitched_source(place, format, extents),
        _ => Err(Error::invalid(format_args!("the resource type {kind} is unknown"))),
    }
}

fn bind(state: &mut State, reference: Handle, source: Result<Source>) -> Result {
    state.edit_texture(reference)?.source = Some(source?);
    Ok(())
}

fn sample(state: &mut State, reference: Handle, change: impl FnOnce(&mut Sampling)) -> Result {
    let texture = state.edit_texture(reference)?;
    let mut sampling = texture.sampling;
    change(&mut sampling);
    sampling.checked().map(|sampling| texture.sampling = sampling)
}

functions! {
    FUNCTIONS in Driver:
    cuArrayCreate_v2(out: Out<Handle>, shape: Option<&FlatShape>) => |state| out.with(|| {
        let &FlatShape { width, height, format } = given(shape)?;
        state.create(Array::new(state, Shape { size: [width, height, 0], format, flags: 0 })?)
    });
    cuArray3DCreate_v2(out: Out<Handle>, shape: Option<&Shape>) =>
        |state| out.with(|| state.create(Array::new(state, *given(shape)?)?));
    cuArrayGetDescriptor_v2(out: Out<FlatShape>, array: Handle) => |state| {
        let Shape { size: [width, height, _], format, .. } = state.objects.get::<Array>(array)?.shape;
        out.write(FlatShape { width, height, format })
    };
    cuArray3DGetDescriptor_v2(out: Out<Shape>, array: Handle) =>
        |state| out.write(state.objects.get::<Array>(array)?.shape);
    cuArrayDestroy(array: Handle) => |state| state.destroy::<Array>(array);

    cuTexRefSetArray(reference: Handle, array: Handle, _flags: u32) =>
        |state| bind(state, reference, state.array_source(array));
    cuSurfRefSetArray(reference: Handle, array: Handle, _flags: u32) =>
        |state| bind(state, reference, state.array_source(array));
    cuTexRefSetAddress_v2(offset: Out<usize>, reference: Handle, address: u64, size: usize) =>
        |state| {
            const ONE_FLOAT: Format = Format { code: 0x20, channels: 1 };
            let format = state.objects.get::<Texture>(reference)?.format.unwrap_or(ONE_FLOAT);
            offset.write_if_wanted(0);
            bind(state, reference, state.linear_source(address, format, size))
        };
    cuTexRefSetAddress2D_v3(reference: Handle, shape: Option<&FlatShape>, at: u64, pitch: usize) =>
        |state| {
            let &FlatShape { width, height, format } = given(shape)?;
            bind(state, reference, state.pitched_source(at, format, [width, height, pitch]))
        };
    cuTexRefSetFormat(reference: Handle, code: u32, channels: u32) =>
        |state| state.set_format(reference, Format { code, channels });
    cuTexRefSetAddressMode(reference: Handle, axis: u32, mode: u32) => |state| match axis {
        0..3 => sample(state, reference, |it| it.address_modes[axis as usize] = mode),
        _ => Err(Error::invalid(format_args!("there is no axis {axis}"))),
    };
    cuTexRefSetFilterMode(reference: Handle, filter: u32) =>
        |state| sample(state, reference, |it| it.filter = filter);
    cuTexRefSetFlags(reference: Handle, flags: u32) =>
        |state| sample(state, reference, |it| it.flags = flags);

    cuTexObjectCreate(
        out: Out<Handle>, resource: Option<&Resource>, description: Option<&TextureDescription>,
        view: usize
    ) => |state| out.with(|| match given(description)? {
        _ if view != 0 => unsupported("a resource view"),
        it if it.border != [0.0; 4] => unsupported("a border colour other than zero"),
        it => state.create_texture(source(state, resource)?, it.sampling),
    });
    cuSurfObjectCreate(out: Out<Handle>, resource: Option<&Resource>) =>
        |state| out.with(|| state.create_texture(source(state, resource)?, Sampling::default()));
    cuTexObjectDestroy(texture: Handle) => |state| state.destroy::<Texture>(texture);
    cuSurfObjectDestroy(surface: Handle) => |state| state.destroy::<Texture>(surface);
}
