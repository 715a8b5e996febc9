//! CUDA kernels through the driver's interface, and the same work as a loop on all threads.

use std::ffi::{CStr, CString};
use std::hint::black_box;

use anyhow::{Context, Result, ensure};
use bytemuck::Pod;
use libloading::Library;
use rayon::prelude::*;

use super::{Bench, Sample, meter};

/// The elements of one task of a loop.
const CHUNK: usize = 1 << 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Work {
    Add,
    /// By blocks of `threads`, each of which reads `each` terms.
    Sum {
        threads: u32,
        each: u32,
    },
}

fn time(mut work: impl FnMut() -> Result<()>) -> Result<Sample> {
    meter::typical(|_| work(), |_| Ok(()))
}

/// Small and whole, so that sums are exact in any order.
fn terms<T: From<u8>>(count: u32) -> Vec<T> {
    (0..count).map(|index| T::from((index % 7) as u8)).collect()
}

fn check<T: Into<f64> + Copy>(results: &[T], count: u32, factor: f64) -> Result<()> {
    let found: f64 = results.iter().map(|&result| result.into()).sum();
    let expected = factor * (0..count).map(|index| f64::from(index % 7)).sum::<f64>();
    ensure!(found == expected, "the results add up to {found}, and should to {expected}");
    Ok(())
}

pub fn add_in_a_loop(bench: &Bench, count: u32) -> Result<Sample> {
    let (pool, a, b) = (bench.pool()?, terms::<f64>(count), terms::<f64>(count));
    let mut sums = vec![0.0; a.len()];
    let sample = time(|| {
        let chunks = (sums.par_chunks_mut(CHUNK), a.par_chunks(CHUNK), b.par_chunks(CHUNK));
        pool.install(|| {
            chunks.into_par_iter().for_each(|(sums, a, b)| {
                sums.iter_mut().zip(a).zip(b).for_each(|((sum, a), b)| *sum = a + b);
            });
        });
        Ok(())
    })?;
    check(&sums, count, 2.0).map(|()| sample)
}

/// With sums side by side, which the compiler keeps in vectors. `Iterator::sum` is far slower.
pub fn sum_in_a_loop(bench: &Bench, count: u32) -> Result<Sample> {
    let (pool, terms, mut sums) = (bench.pool()?, terms::<f32>(count), Vec::new());
    let sum = |chunk: &[f32]| {
        let (rows, rest) = chunk.as_chunks::<32>();
        let add = |sums: [f32; 32], row: &[f32; 32]| std::array::from_fn(|at| sums[at] + row[at]);
        rows.iter().fold([0.0; 32], add).iter().chain(rest).sum::<f32>()
    };
    let sample = time(|| {
        pool.install(|| black_box(&terms).par_chunks(CHUNK).map(sum).collect_into_vec(&mut sums));
        Ok(())
    })?;
    check(&sums, count, 1.0).map(|()| sample)
}

pub fn launch(bench: &Bench, work: Work, count: u32) -> Result<Sample> {
    let driver = Driver::open(bench)?;
    match work {
        Work::Add => {
            let terms = terms::<f64>(count);
            let [a, b, sums] = [(); 3].map(|()| driver.upload(&terms));
            let (sums, blocks) = (sums?, count.div_ceil(256));
            let sample = driver.time(c"add", [blocks, 256], &[a?, b?, sums, count.into()])?;
            check(&driver.read::<f64>(sums, count)?, count, 2.0).map(|()| sample)
        }
        Work::Sum { threads, each } => {
            let (terms, blocks) =
                (driver.upload(&terms::<f32>(count))?, count.div_ceil(threads * each));
            let sums = driver.upload(&vec![0f32; blocks as usize])?;
            let parameters = [terms, sums, count.into(), each.into()];
            let sample = driver.time(c"sum", [blocks, threads], &parameters)?;
            check(&driver.read::<f32>(sums, blocks)?, count, 1.0).map(|()| sample)
        }
    }
}

/// What it makes lasts as long as the trial's process.
struct Driver {
    library: &'static Library,
    module: u64,
}

impl Driver {
    fn open(bench: &Bench) -> Result<Self> {
        // SAFETY: this is our stand-in for libcuda, whose initialisers are harmless.
        let library = unsafe { Library::new(&bench.cuda_path) };
        let library =
            library.with_context(|| format!("cannot load {}", bench.cuda_path.display()))?;
        let mut driver = Driver { library: Box::leak(Box::new(library)), module: 0 };
        driver.call("cuInit", &[0])?;
        driver.get("cuCtxCreate_v2", &[0, 0])?;
        let ptx = CString::new(ptx!("edits/kernels"))?;
        driver.module = driver.get("cuModuleLoadData", &[ptx.as_ptr() as u64])?;
        Ok(driver)
    }

    fn call(&self, name: &str, arguments: &[u64]) -> Result<()> {
        type Function = extern "C" fn(u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64) -> i32;
        let [a, b, c, d, e, f, g, h, i, j, k] =
            std::array::from_fn(|at| *arguments.get(at).unwrap_or(&0));
        // SAFETY: all these functions take integers and pointers, and ignore any that follow.
        let code = unsafe { self.library.get::<Function>(name.as_bytes()) }?(
            a, b, c, d, e, f, g, h, i, j, k,
        );
        ensure!(code == 0, "{name} gave error {code}; ZLUDA_RT_LOG=warn shows why");
        Ok(())
    }

    /// For a function that gives a word through its first argument.
    fn get(&self, name: &str, arguments: &[u64]) -> Result<u64> {
        let mut result = 0u64;
        self.call(name, &[&[&raw mut result as u64], arguments].concat()).map(|()| result)
    }

    fn upload<T: Pod>(&self, items: &[T]) -> Result<u64> {
        let size = size_of_val(items) as u64;
        let address = self.get("cuMemAlloc_v2", &[size])?;
        self.call("cuMemcpyHtoD_v2", &[address, items.as_ptr() as u64, size]).map(|()| address)
    }

    fn read<T: Pod>(&self, address: u64, count: u32) -> Result<Vec<T>> {
        let mut items = vec![T::zeroed(); count as usize];
        let arguments = [items.as_mut_ptr() as u64, address, size_of_val(&items[..]) as u64];
        self.call("cuMemcpyDtoH_v2", &arguments).map(|()| items)
    }

    fn time(&self, name: &CStr, shape: [u32; 2], parameters: &[u64]) -> Result<Sample> {
        let kernel = self.get("cuModuleGetFunction", &[self.module, name.as_ptr() as u64])?;
        let (list, [blocks, threads]) = (Vec::from_iter(parameters), shape.map(u64::from));
        let arguments = [kernel, blocks, 1, 1, threads, 1, 1, 4 * threads, 0, list.as_ptr() as u64];
        time(|| self.call("cuLaunchKernel", &arguments))
    }
}
