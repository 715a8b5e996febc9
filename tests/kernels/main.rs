//! CUDA kernels, through the C interfaces of our libcuda and libcudart.

mod driver;
mod execution;
mod images;
mod instructions;
mod optix;
mod random;
mod reference_cases;
mod runtime;
mod support;
