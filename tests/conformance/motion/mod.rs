//! Motion blur.

mod geometry;
mod transforms;
mod triangles;

use crate::support::*;

/// A probe that traces each query at a time of its own.
pub fn timed_rig(topic: &'static str) -> Result<Rig> {
    let rig = Rig::probing(topic)?;
    rig.set_ray_generation_program(0, rig.load_from("motion", "trace_at_times")?).map(|()| rig)
}

impl Rig {
    fn trace_timed(&self, queries: &[Query], times: &[f32]) -> Result<Vec<Record>> {
        self.bind("times", times)?;
        self.trace_all(queries)
    }

    pub fn trace_at(&self, query: Query, time: f32) -> Result<Record> {
        Ok(self.trace_timed(&[query], &[time])?[0])
    }

    /// Asserts how far [`RAY`] gets at each time.
    #[track_caller]
    fn assert_distances(&self, expected: &[(f32, Option<f32>)]) -> Result {
        let times: Vec<f32> = expected.iter().map(|&(time, _)| time).collect();
        let records = self.trace_timed(&vec![RAY; times.len()], &times)?;
        for (record, &(time, distance)) in records.iter().zip(expected) {
            let found = record.outcome().map(|(_, t)| t);
            assert_eq!(found.is_some(), distance.is_some(), "a hit at time {time}");
            assert_close([found.unwrap_or(0.0)], [distance.unwrap_or(0.0)]);
        }
        Ok(())
    }

    /// For something that [`RAY`] meets at `ends` at the times 2 and 4.
    #[track_caller]
    fn assert_borders(&self, ends: [f32; 2], set: impl Fn(Border, Border) -> Result) -> Result {
        for before in [Border::Clamp, Border::Vanish] {
            for after in [Border::Clamp, Border::Vanish] {
                set(before, after)?;
                self.assert_distances(&[
                    (2f32.next_down(), (before == Border::Clamp).then_some(ends[0])),
                    (2.0, Some(ends[0])),
                    (4.0, Some(ends[1])),
                    (4f32.next_up(), (after == Border::Clamp).then_some(ends[1])),
                ])?;
            }
        }
        Ok(())
    }
}

pub fn matrix_key(matrix: Mat4) -> MatrixKey {
    *row_major(matrix).first_chunk().unwrap()
}

pub fn shift(x: f32, y: f32, z: f32) -> MatrixKey {
    matrix_key(Mat4::from_translation(vec3(x, y, z)))
}
