//! Launches, and the usage report about them.

use std::time::{Duration, Instant};

use shaders::abi::Launch;

use super::Context;
use crate::graph::{Key, Object, TransformKey};
use crate::{Error, Result, print, require};

/// A line of the usage report.
pub struct Report {
    pub level: i32,
    pub tag: &'static std::ffi::CStr,
    pub text: String,
}

impl Context {
    /// Validates, compiles and builds what has changed, then runs the entry point at each index.
    pub fn launch(&mut self, entry_point: u32, size: [u64; 3]) -> Result<()> {
        self.launch_subframe(entry_point, size, 0)
    }

    /// Gives the size as the device takes it.
    pub(super) fn check_launch(&self, entry_point: u32, size: [u64; 3]) -> Result<[u32; 3]> {
        let owner = Object::context();
        let what = "the ray generation program for entry point";
        let program = self.graph.programs.ray_generation.get(entry_point)?;
        let program = program.ok_or(Error::EmptySlot { owner, what, index: entry_point })?;
        if !self.contains(program.object()) {
            let owner = format!("entry point {entry_point}");
            return Err(Error::Destroyed { owner, target: program.object() });
        }
        let fits = |extent: u64| u32::try_from(extent).is_ok();
        let is_valid = size.into_iter().all(fits) && fits(size[0] * size[2]);
        require(is_valid, "the size", size, "below 2^32 in each extent and in width x depth")?;
        self.check_unmapped()?;
        Ok(size.map(|extent| extent as u32))
    }

    pub(super) fn launch_subframe(
        &mut self,
        entry_point: u32,
        size: [u64; 3],
        subframe: u32,
    ) -> Result<()> {
        let _span = tracing::debug_span!("launch").entered();
        let size = self.check_launch(entry_point, size)?;
        let started = (self.options.report_level > 1).then(Instant::now);
        let outcome = self.run(entry_point, size, subframe);
        if outcome.is_ok() && self.resolver.scene.edits.everything {
            self.add_report(3, c"RESOLVE", "edits made this launch write the scene's tables again");
        }
        let built = self.resolver.finish(&mut self.graph, outcome.is_ok());
        let loaded = outcome?;
        self.options.has_launched = true;
        self.may_have_requests = !self.demand_buffers.is_empty();
        if !size.contains(&0) {
            self.write_gl_outputs()?;
        }
        tracing::debug!(entry_point, ?size, loaded, built, "launched");
        if let Some(started) = started {
            self.report_launch(entry_point, size, started.elapsed(), loaded, built);
        }
        Ok(())
    }

    /// Gives the number of kernels that it loaded.
    fn run(&mut self, entry_point: u32, size: [u32; 3], subframe: u32) -> Result<usize> {
        self.synchronize_cuda()?;
        self.options.update_stack_request();
        let already_read = self.read_gl_triangles()?;
        let (resolver, graph, target) = self.resolving();
        let loaded = resolver.update(graph, target)?;
        self.read_gl_inputs(&already_read)?;

        let Context { options, device, graph, resolver, .. } = self;
        let settings = &options.settings;
        let [start, exception] = resolver.entry_points[entry_point as usize];
        let scene = &resolver.scene;
        let launch = Launch {
            size,
            entry_point,
            subframe,
            ray_type_count: graph.programs.miss.count(),
            checks: options.checks,
            max_trace_depth: options.enforced_trace_depth(),
            start,
            exception,
            print_index: options.print_index.map(i32::cast_unsigned),
            print_capacity: options.print_capacity(),
            callable_count: scene.callables.len() as u32,
            buffer_count: scene.buffers.len() as u32,
            sampler_count: scene.samplers.len() as u32,
            root_count: scene.roots.len() as u32,
            has_gates: scene.has_gates.into(),
            has_vanishing_geometry: scene.has_vanishing_geometry.into(),
            attribute_size: scene.attribute_size,
            has_transforms: (!TransformKey::pool(&graph.pools).is_empty()).into(),
            ..Launch::default()
        };
        let printed = scene.mirrors.lend(|| device.launch(scene, launch, settings))?;
        print::emit(&printed, "enlarge it with rtContextSetPrintBufferSize");
        Ok(loaded)
    }

    fn report_launch(
        &mut self,
        entry_point: u32,
        size: [u32; 3],
        time: Duration,
        loaded: usize,
        built: usize,
    ) {
        let ([width, height, depth], scene) = (size, &self.resolver.scene);
        let (instances, placements) = (scene.instances.len(), scene.placements.len());
        let bytes = scene.table_bytes();
        if loaded > 0 {
            let text =
                format!("{instances} instances, {placements} placements, {bytes} bytes of tables");
            self.add_report(2, c"SCENE STAT", text);
        }
        if loaded > 0 || built > 0 {
            let level = if loaded > 0 { 2 } else { 3 };
            self.add_report(
                level,
                c"UPDATE",
                format_args!("{loaded} kernels loaded, {built} structures built"),
            );
        }
        self.add_report(
            3,
            c"TIMING",
            format_args!("entry point {entry_point}, {width}x{height}x{depth}: {time:.3?}"),
        );
    }

    /// Queues a line if the verbosity is at least `level`: 1 is for errors, 2 for statistics about
    /// a compilation, and 3 for those about each launch.
    pub fn add_report(
        &mut self,
        level: i32,
        tag: &'static std::ffi::CStr,
        text: impl std::fmt::Display,
    ) {
        if level <= self.options.report_level {
            self.reports.push(Report { level, tag, text: format!("{text}\n") });
        }
    }

    /// The lines since the last call.
    pub fn take_reports(&mut self) -> Vec<Report> {
        std::mem::take(&mut self.reports)
    }
}
