//! Reads binary data: buffers, images and accessors.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use gltf::accessor::{DataType, Dimensions, Item, Iter};
use gltf::{Accessor, Document, buffer};
use image::DynamicImage;
use percent_encoding::percent_decode_str;

use crate::renderer::files::paths::resolve_path;
use crate::renderer::files::read_image;

/// For an accessor without a buffer view, whose count the file's size does not limit.
const MAX_IMPLICIT_COUNT: usize = 1 << 26;

pub struct Buffers<'a> {
    directory: &'a Path,
    data: Vec<Vec<u8>>,
}

impl<'a> Buffers<'a> {
    pub fn read(
        document: &Document,
        directory: &'a Path,
        mut blob: Option<Vec<u8>>,
    ) -> Result<Self> {
        let mut buffers = Self { directory, data: Vec::new() };
        for buffer in document.buffers() {
            let (index, length) = (buffer.index(), buffer.length());
            let (name, data) = match buffer.source() {
                buffer::Source::Uri(uri) if !uri.starts_with("data:") => {
                    (uri, std::fs::read(buffers.resolve_uri(uri)).with_context(|| uri.to_owned())?)
                }
                // The fallback buffer of a compression extension has no data.
                buffer::Source::Bin if index > 0 => {
                    buffers.data.push(Vec::new());
                    continue;
                }
                source => {
                    let data = buffer::Data::from_source_and_blob(source, None, &mut blob);
                    ("the embedded data", data.with_context(|| format!("buffer {index}"))?.0)
                }
            };
            ensure!(
                data.len() >= length,
                "{name} is short of the {length} bytes of buffer {index}"
            );
            buffers.data.push(data);
        }
        Ok(buffers)
    }

    fn resolve_uri(&self, uri: &str) -> PathBuf {
        let path = uri.strip_prefix("file://").unwrap_or(uri);
        resolve_path(self.directory, &percent_decode_str(path).collect::<Vec<_>>())
    }

    pub fn decode_image(&self, image: &gltf::Image) -> Result<DynamicImage> {
        Ok(match image.source() {
            gltf::image::Source::View { view, .. } => {
                image::load_from_memory(self.get_bytes(&view)?)?
            }
            gltf::image::Source::Uri { uri, .. } if uri.starts_with("data:") => {
                image::load_from_memory(&buffer::Data::from_source(
                    buffer::Source::Uri(uri),
                    None,
                )?)?
            }
            gltf::image::Source::Uri { uri, .. } => {
                read_image(&self.resolve_uri(uri)).with_context(|| uri.to_owned())?
            }
        })
    }

    /// Reads elements of `N` components of any type, and scales normalized integers.
    pub fn read_floats<const N: usize, T: From<[f32; N]>>(
        &self,
        accessor: &Accessor,
    ) -> Result<Vec<T>> {
        ensure!(
            accessor.dimensions().multiplicity() == N,
            "accessor {} is {:?}, and must have {N} components",
            accessor.index(),
            accessor.dimensions()
        );
        let components = match accessor.data_type() {
            DataType::F32 => self.read_components(accessor)?,
            DataType::I8 => self.read_scaled(accessor, i8::MAX)?,
            DataType::U8 => self.read_scaled(accessor, u8::MAX)?,
            DataType::I16 => self.read_scaled(accessor, i16::MAX)?,
            DataType::U16 => self.read_scaled(accessor, u16::MAX)?,
            DataType::U32 => bail!("accessor {} must not have 32-bit integers", accessor.index()),
        };
        Ok(components.as_chunks().0.iter().copied().map(T::from).collect())
    }

    /// Returns no elements for an absent accessor.
    pub fn read_attribute<const N: usize, T: From<[f32; N]>>(
        &self,
        accessor: Option<Accessor>,
    ) -> Result<Vec<T>> {
        accessor.map_or(Ok(Vec::new()), |accessor| self.read_floats(&accessor))
    }

    pub fn read_scalars(&self, accessor: &Accessor) -> Result<Vec<f32>> {
        Ok(self.read_floats::<1, [f32; 1]>(accessor)?.into_flattened())
    }

    pub fn read_indices(&self, accessor: &Accessor) -> Result<Vec<u32>> {
        Ok(match (accessor.dimensions(), accessor.data_type()) {
            (Dimensions::Scalar, DataType::U8) => {
                self.read_items::<u8>(accessor)?.into_iter().map(u32::from).collect()
            }
            (Dimensions::Scalar, DataType::U16) => {
                self.read_items::<u16>(accessor)?.into_iter().map(u32::from).collect()
            }
            (Dimensions::Scalar, DataType::U32) => self.read_items(accessor)?,
            _ => bail!("accessor {} must have unsigned scalars", accessor.index()),
        })
    }

    fn read_scaled<T: Item + Copy + Into<f32>>(
        &self,
        accessor: &Accessor,
        max_value: T,
    ) -> Result<Vec<f32>> {
        let components = self.read_components::<T>(accessor)?.into_iter().map(T::into);
        Ok(if accessor.normalized() {
            components.map(|value| (value / max_value.into()).max(-1.0)).collect()
        } else {
            components.collect()
        })
    }

    fn read_components<T: Item + Copy>(&self, accessor: &Accessor) -> Result<Vec<T>> {
        Ok(match accessor.dimensions() {
            Dimensions::Scalar => self.read_items(accessor)?,
            Dimensions::Vec2 => self.read_items::<[T; 2]>(accessor)?.into_flattened(),
            Dimensions::Vec3 => self.read_items::<[T; 3]>(accessor)?.into_flattened(),
            Dimensions::Vec4 => self.read_items::<[T; 4]>(accessor)?.into_flattened(),
            Dimensions::Mat4 => {
                self.read_items::<[[T; 4]; 4]>(accessor)?.into_flattened().into_flattened()
            }
            dimensions => bail!("accessor {} must not be {dimensions:?}", accessor.index()),
        })
    }

    fn read_items<T: Item + Copy>(&self, accessor: &Accessor) -> Result<Vec<T>> {
        let (index, count, size) = (accessor.index(), accessor.count(), accessor.size());
        let capacity = match accessor.view() {
            Some(view) => {
                let stride = view.stride().unwrap_or(size);
                ensure!(
                    stride >= size,
                    "accessor {index} has elements of {size} bytes and a stride of {stride}"
                );
                let length = self.get_bytes(&view)?.len().saturating_sub(accessor.offset());
                length.checked_sub(size).map_or(0, |remainder| 1 + remainder / stride)
            }
            None => MAX_IMPLICIT_COUNT,
        };
        ensure!(
            count <= capacity,
            "accessor {index} has {count} elements; the maximum is {capacity}"
        );
        if count == 0 || accessor.view().is_none() && accessor.sparse().is_none() {
            return Ok(vec![T::zero(); count]);
        }
        let items = Iter::new(accessor.clone(), |buffer| Some(&self.data[buffer.index()][..]));
        Ok(items
            .with_context(|| {
                format!("the sparse data of accessor {index} exceeds its buffer view")
            })?
            .collect())
    }

    fn get_bytes(&self, view: &buffer::View) -> Result<&[u8]> {
        let remainder = self.data[view.buffer().index()].get(view.offset()..);
        let bytes = remainder.and_then(|remainder| remainder.get(..view.length()));
        bytes.with_context(|| format!("buffer view {} exceeds its buffer", view.index()))
    }
}
