//! Following the background, and replacing it by a colour that stays.

use fearless_simd::prelude::*;

use super::{
    clock::{SETTLED, Steps},
    model::{Colours, Limits, Rival, Usual, View, colour, distances},
};
use crate::{
    Rgb, Simd,
    bytes::{load, store},
    foreground::{
        clean::bits::Bits,
        lanes::{BLOCK, towards},
    },
    simd::vectorised,
};

/// The age from which a colour counts as standing still.
pub(super) const STILL: u8 = 8;
/// The noise that is assumed until some has been seen.
const FIRST_NOISE: u8 = 32;

/// What one picture teaches.
pub(super) struct Lesson<'a> {
    pub(super) view: View<'a>,
    pub(super) limits: Limits,
    pub(super) steps: Steps,
    /// The foreground and a margin, where the background is not to be trusted to show.
    pub(super) covered: &'a Bits<'a>,
    /// Foreground that is no object.
    pub(super) ghosts: &'a Bits<'a>,
}

/// Takes `picture` as the background, with no support.
pub(super) fn start(simd: Simd, picture: Rgb<'_>, usual: &mut [Usual], rivals: &mut [Rival], row: &mut [Colours]) {
    for (y, usual) in usual.chunks_exact_mut(row.len()).enumerate() {
        vectorised!(simd, |s| View { picture, shake: [0, 0] }.read(s, y, usual, row));
        for ((usual, rival), &colour) in usual.iter_mut().zip(&mut rivals[y * row.len()..]).zip(&*row) {
            *usual = Usual { colour, noise: [[FIRST_NOISE; BLOCK]; 2] };
            *rival = Rival { colour, age: [0; BLOCK], support: [0; BLOCK] };
        }
    }
}

pub(super) fn learn(simd: Simd, lesson: &Lesson<'_>, usual: &mut [Usual], rivals: &mut [Rival], row: &mut [Colours]) {
    vectorised!(simd, |s| learn_rows(s, lesson, usual, rivals, row));
}

#[inline(always)]
fn learn_rows<S: fearless_simd::Simd>(
    s: S,
    lesson: &Lesson<'_>,
    usual: &mut [Usual],
    rivals: &mut [Rival],
    row: &mut [Colours],
) {
    let rows = usual.chunks_exact_mut(row.len()).zip(rivals.chunks_exact_mut(row.len()));
    for (y, (usual, rivals)) in rows.enumerate() {
        lesson.view.read(s, y, usual, row);
        let marks = lesson.covered.row(y).iter().zip(lesson.ghosts.row(y));
        for (((usual, rival), seen), (covered, ghosts)) in usual.iter_mut().zip(rivals).zip(&*row).zip(marks) {
            for at in (0..BLOCK).step_by(S::u8s::LEN) {
                let marks = [S::mask8s::from_bitmask(s, covered >> at), S::mask8s::from_bitmask(s, ghosts >> at)];
                learn_vector(s, lesson, colour(s, seen, at), marks, usual, rival, at);
            }
        }
    }
}

#[inline(always)]
fn within_twice<S: fearless_simd::Simd>(distances: [S::u8s; 2], limits: [S::u8s; 2]) -> S::mask8s {
    distances[0].saturating_sub(limits[0]).simd_le(limits[0])
        & distances[1].saturating_sub(limits[1]).simd_le(limits[1])
}

#[inline(always)]
fn learn_vector<S: fearless_simd::Simd>(
    s: S,
    &Lesson { limits, steps, .. }: &Lesson<'_>,
    seen: [S::u8s; 3],
    [is_covered, is_ghost]: [S::mask8s; 2],
    usual: &mut Usual,
    rival: &mut Rival,
    at: usize,
) {
    let (zero, ticks, settled) = (S::u8s::splat(s, 0), S::u8s::splat(s, steps.ticks), S::u8s::splat(s, SETTLED));
    let (kept, other) = (colour(s, &usual.colour, at), colour(s, &rival.colour, at));
    let (age, support, limits) = (load(s, &rival.age, at), load(s, &rival.support, at), limits.at(s, usual, at));
    let (errors, is_young) = (distances::<S>(seen, kept), support.simd_lt(settled));
    let is_near = within_twice::<S>(errors, limits);
    let is_usual = is_near & !is_covered;
    let is_rival = !is_usual & within_twice::<S>(distances::<S>(seen, other), limits);
    let pace = is_young.select(ticks, S::u8s::splat(s, steps.beats));

    let ageing = age.simd_lt(settled).select(S::u8s::splat(s, steps.ageing[0]), S::u8s::splat(s, steps.ageing[1]));
    // What has stopped keeps most of its age while something passes in front, but not once it has left.
    let faded =
        is_usual.select(age.min(settled), age).saturating_sub(S::u8s::splat(s, steps.ticks.max(steps.ageing[0])));
    let age = is_rival.select(age.saturating_add(ageing), faded);
    let is_fresh = !is_usual & !is_rival & age.simd_eq(zero);
    let is_still = age.simd_ge(S::u8s::splat(s, STILL));
    let support = (is_near & is_young).select(support + ticks, support);
    let is_due = (is_young & age.simd_gt(support)) | age.simd_eq(!zero) | (is_ghost & is_still);
    let wins = is_rival & is_due;

    let (usual_step, rival_step) = (is_usual.select(pace, zero), is_rival.select(ticks, zero));
    for channel in 0..3 {
        let kept = towards::<S>(kept[channel], seen[channel], usual_step);
        let other = is_fresh.select(seen[channel], towards::<S>(other[channel], seen[channel], rival_step));
        store::<S>(wins.select(other, kept), &mut usual.colour[channel], at);
        store::<S>(wins.select(kept, other), &mut rival.colour[channel], at);
    }
    // The loser of a young pixel keeps its claim, in case the winner is only a long vehicle.
    store::<S>(wins.select(is_young.select(support.min(age), zero), age), &mut rival.age, at);
    store::<S>(wins.select(age.min(settled), support), &mut rival.support, at);

    // Four steps up for one down come to rest where a fifth of the errors are greater.
    let fall = (is_covered | is_still).select(zero, pace);
    for (noise, error) in usual.noise.iter_mut().zip(errors) {
        let level = load(s, noise, at);
        let is_more = error.simd_gt(level >> 3);
        store::<S>(is_more.select(level.saturating_add(fall << 2), level.saturating_sub(fall)), noise, at);
    }
}
