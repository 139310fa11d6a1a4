//! Choosing the chunks' shape: near to a cube, for small faces, but with long enough reads and writes.

use std::cmp::Reverse;

use lenslet::Error;
use lenslet_kernels::components::{Axis, chunks::Plan};

use super::passes::thread_bytes;

/// Fewer cells in a row of the file are not worth a system call.
const LEAST_STRETCH: usize = 4096;
/// Well within what a labeller can number.
const MOST_CELLS: usize = 1 << 30;
/// A chunk of this size is not cut further just to give each thread some.
const SMALL_CELLS: usize = 1 << 20;

/// The plan with the largest chunks that keep `threads` busy within `bytes`.
pub(super) fn within(
    bytes: usize,
    threads: usize,
    axes: &[Axis],
    plan: impl Fn(&[usize]) -> Plan,
) -> Result<Plan, Error> {
    let mut sides: Vec<_> = axes.iter().map(|axis| axis.length).collect();
    let least: Vec<_> = (1..=sides.len()).map(|next| LEAST_STRETCH.div_ceil(sides[next..].iter().product())).collect();
    loop {
        let plan = is_possible(&sides, axes).then(|| plan(&sides));
        let needed = plan.as_ref().map(|plan| thread_bytes(plan).saturating_mul(threads.min(plan.chunks())));
        let longest =
            (0..sides.len()).filter(|&axis| sides[axis] > least[axis]).min_by_key(|&axis| Reverse(sides[axis]));
        match (plan.filter(|_| needed <= Some(bytes)), longest) {
            (Some(plan), None) => return Ok(plan),
            (Some(plan), _) if plan.chunks() / 4 >= threads || plan.chunk_cells() <= SMALL_CELLS => return Ok(plan),
            (_, Some(axis)) => sides[axis] = (sides[axis] * 3 / 4).max(least[axis]),
            (None, None) => {
                return Err(Error::input(match needed.map(|needed| needed.div_ceil(1_000_000)) {
                    Some(needed) => format!("the smallest chunks need {needed} MB; raise --memory, or lower --threads"),
                    None => "even the smallest chunks are too large; leave out some periodic axes".into(),
                }));
            }
        }
    }
}

/// The plan with the user's own `sides`.
pub(super) fn given(sides: &[usize], axes: &[Axis], plan: impl Fn(&[usize]) -> Plan) -> Result<Plan, Error> {
    if sides.len() != axes.len() {
        Err(Error::input(format!("--chunk: give {} lengths, one for each axis", axes.len())))
    } else if !is_possible(sides, axes) {
        Err(Error::input(format!("--chunk: a chunk holds at most {MOST_CELLS} cells; give shorter sides")))
    } else {
        Some(plan(sides)).filter(|plan| plan.join_bytes() < 1 << 32).ok_or_else(|| {
            Error::input("--chunk: there would be too many chunks; give longer sides, most of all on the last axes")
        })
    }
}

fn is_possible(sides: &[usize], axes: &[Axis]) -> bool {
    let read = sides
        .iter()
        .zip(axes)
        .map(|(&side, axis)| side.saturating_add(1).min(axis.length + usize::from(axis.periodic)));
    read.fold(1, usize::saturating_mul) <= MOST_CELLS
}

#[cfg(test)]
mod tests {
    use lenslet_kernels::components::Stencil;

    use super::*;

    fn plan(shape: &[usize], bytes: usize) -> Result<Plan, Error> {
        let axes: Vec<_> = shape.iter().map(|&length| Axis { length, periodic: false }).collect();
        within(bytes, 2, &axes, |sides| Plan::new(&axes, sides, Stencil::of_rank(axes.len(), 1)).measuring())
    }

    #[test]
    fn chunks_fit_the_memory_and_are_read_in_long_stretches() {
        let shapes = [&[1 << 40][..], &[324_120, 361, 540], &[2, 100_000, 100_000], &[1 << 32, 3], &[100; 5]];
        for shape in shapes {
            let plan = plan(shape, 512_000_000).unwrap();
            assert!((80_000_000..=256_000_000).contains(&thread_bytes(&plan)), "{shape:?}");
            assert!(plan.reads(0).all(|cells| cells.len() >= LEAST_STRETCH), "{shape:?}");
        }
        assert_eq!(plan(&[10, 10], 1_000_000).unwrap().chunks(), 1);
        assert!(plan(&[100; 5], 100_000).unwrap_err().to_string().contains("raise --memory"));
    }
}
