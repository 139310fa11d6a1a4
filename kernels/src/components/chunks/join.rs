//! The step between the two passes, which sees only the components that reach a face of their chunk.

use alloc::{collections::BTreeMap, vec, vec::Vec};

use super::Plan;
use crate::components::{extent::Extents, forest};

/// What the [`Join`] needs to know of one chunk.
#[derive(Debug)]
pub struct Survey {
    pub(super) chunk: usize,
    /// The components that reach a face, in the order of the first cell that the chunk owns of each.
    pub(super) shared: Vec<Start>,
    pub(super) extents: Extents,
    /// Each stretch, and how many of the other components start in it.
    pub(super) inner: Vec<(usize, u32)>,
    /// Each face's name, and for each of its runs a place in `shared`.
    pub(super) faces: Vec<(Face, Vec<u32>)>,
}

/// The chunk that lends a face, and the axis.
pub(super) type Face = (usize, usize);

/// Where a chunk's first own cell of a shared component lies.
#[derive(Clone, Copy, Debug)]
pub(super) struct Start {
    pub(super) stretch: u32,
    /// How many unshared components start before it in the stretch.
    pub(super) after: u32,
}

impl Start {
    /// For a component that the chunk only borrows.
    pub(super) const NONE: Self = Self { stretch: u32::MAX, after: 0 };
}

/// There are more components, or more parts of them on the chunks' faces, than 32 bits can number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TooManyComponents;

impl core::fmt::Display for TooManyComponents {
    fn fmt(&self, formatter: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        formatter.write_str("there are more components than 32-bit labels can number")
    }
}

impl core::error::Error for TooManyComponents {}

/// Joins the components of all chunks. A face is held only until the chunk on its other side comes, so surveys are
/// best added in about the order of their numbers.
#[derive(Debug)]
pub struct Join<'a> {
    plan: &'a Plan,
    waiting: BTreeMap<Face, Vec<u32>>,
    /// A part is what one chunk has of a shared component. This is each chunk's first.
    first_parts: Vec<u32>,
    surveys: usize,
    parents: Vec<u32>,
    starts: Vec<Start>,
    extents: Extents,
    /// For each stretch, the unshared components that start in it.
    inner: Vec<u32>,
}

/// The final labels, less one, of all that chunks cannot number alone.
#[derive(Debug)]
pub struct Numbering {
    components: u32,
    pub(super) first_parts: Vec<u32>,
    /// For each part, the number of its shared component.
    pub(super) shared: Vec<u32>,
    /// For each shared component.
    pub(super) labels: Vec<u32>,
    /// Likewise.
    pub(super) extents: Extents,
    /// For each stretch, the components that start before it.
    pub(super) before: Vec<u32>,
}

impl Numbering {
    /// The number of components, which is the highest label.
    pub fn components(&self) -> u32 {
        self.components
    }
}

impl<'a> Join<'a> {
    /// Waits for a survey of each chunk of `plan`.
    pub fn new(plan: &'a Plan) -> Self {
        Self {
            plan,
            waiting: BTreeMap::new(),
            first_parts: vec![0; plan.chunks()],
            surveys: 0,
            parents: Vec::new(),
            starts: Vec::new(),
            extents: Extents::new(plan.axes.len(), 0),
            inner: vec![0; plan.stretches()],
        }
    }

    /// Takes in one chunk, in a time that grows only with the runs on its faces.
    pub fn add(&mut self, survey: Survey) -> Result<(), TooManyComponents> {
        let first = self.parents.len() as u32;
        let end = u32::try_from(self.parents.len() + survey.shared.len()).map_err(|_| TooManyComponents)?;
        (self.first_parts[survey.chunk], self.surveys) = (first, self.surveys + 1);
        self.parents.extend(first..end);
        self.starts.extend(&survey.shared);
        self.extents.append(&survey.extents);
        survey.inner.into_iter().for_each(|(stretch, count)| self.inner[stretch] = count);
        for (face, mut parts) in survey.faces {
            parts.iter_mut().for_each(|part| *part += first);
            let Some(others) = self.waiting.remove(&face) else {
                self.waiting.insert(face, parts);
                continue;
            };
            for (one, other) in parts.into_iter().zip(others) {
                let joined = forest::join_roots(&mut self.parents, one as usize, other as usize);
                if let Some((into, from)) = joined.filter(|_| self.plan.measures) {
                    self.extents.merge(into, from, &self.plan.axes);
                }
            }
        }
        Ok(())
    }

    /// Numbers the components in raster order, with no sorting. Panics unless each chunk was added once.
    pub fn finish(self) -> Result<Numbering, TooManyComponents> {
        assert!(self.surveys == self.plan.chunks() && self.waiting.is_empty(), "each chunk must be added once");
        let Self { plan, first_parts, parents: mut shared, starts, mut extents, inner: mut before, .. } = self;
        forest::number(&mut shared);

        // The part that holds a component's first cell leads it. Within a stretch, parts are in raster order.
        let mut leaders: Vec<u32> = Vec::new();
        for (part, &component) in shared.iter().enumerate() {
            match leaders.get_mut(component as usize) {
                Some(leader) if starts[part].stretch < starts[*leader as usize].stretch => *leader = part as u32,
                Some(_) => {}
                None => {
                    leaders.push(part as u32);
                    if plan.measures {
                        extents.copy(part, component as usize);
                    }
                }
            }
        }
        extents.resize(if plan.measures { leaders.len() } else { 0 });

        let (mut labels, mut led) = (vec![0; leaders.len()], vec![0; before.len()]);
        for (part, (&component, start)) in shared.iter().zip(&starts).enumerate() {
            if leaders[component as usize] as usize == part {
                labels[component as usize] = start.after + led[start.stretch as usize];
                led[start.stretch as usize] += 1;
            }
        }
        let mut components = 0u32;
        for (count, led) in before.iter_mut().zip(led) {
            (*count, components) = (components, components.checked_add(*count + led).ok_or(TooManyComponents)?);
        }
        for (label, leader) in labels.iter_mut().zip(leaders) {
            *label += before[starts[leader as usize].stretch as usize];
        }
        Ok(Numbering { components, first_parts, shared, labels, extents, before })
    }
}
