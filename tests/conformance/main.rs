//! Drives a liboptix through its C interface alone. See `docs/testing.md` for the settings.

mod support;

mod acceleration;
mod attributes;
mod buffers;
mod callables;
mod commands;
mod demand_loading;
mod denoiser;
mod divergence;
mod exceptions;
mod exports;
mod guest;
mod interop;
mod intersection;
mod language;
mod launches;
mod lifetime;
mod motion;
mod opengl;
mod printing;
mod progressive;
mod ptx_text;
mod rays;
mod reference_cases;
mod roles;
mod scopes;
mod selectors;
mod settings;
mod sizes;
mod textures;
mod transforms;
mod triangles;
mod validation;
mod variables;
mod watertightness;
