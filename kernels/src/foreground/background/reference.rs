//! The vectorised steps of the model, a pixel at a time, and their comparison at every level.

use alloc::{vec, vec::Vec};
use core::array::from_fn;

use proptest::prelude::*;

use super::{
    clock::{SETTLED, Steps},
    evidence::{LIKELY, MAX_VOTES, Rows, SURE, weigh},
    learn::{Lesson, STILL, learn},
    model::{Limits, NOISE_SHARE, Rival, Usual, View, place},
};
use crate::{
    Rgb, Simd, Size,
    foreground::clean::bits::Bits,
    scratch::Scratch,
    testing::{Noise, Padded, seeded, sizes, with_dirty_scratch},
};

#[derive(Clone, Copy, Debug, PartialEq)]
struct Pixel {
    kept: [u8; 3],
    noise: [u8; 2],
    other: [u8; 3],
    age: u8,
    support: u8,
}

fn scaled(value: u8, share: u8) -> u8 {
    (u16::from(value) * u16::from(share) / 256) as u8
}

fn towards(from: u8, to: u8, step: u8) -> u8 {
    to.clamp(from.saturating_sub(step), from.saturating_add(step))
}

fn distances(a: [u8; 3], b: [u8; 3]) -> [u8; 2] {
    [a[0].abs_diff(b[0]), a[1].abs_diff(b[1]).max(a[2].abs_diff(b[2]))]
}

impl Pixel {
    fn all(size: Size, usual: &[Usual], rivals: &[Rival]) -> Vec<Self> {
        let pixel = |(block, at): (usize, usize)| {
            let (Usual { colour, noise }, Rival { colour: other, age, support }) = (usual[block], rivals[block]);
            let [kept, other] = [colour, other].map(|rows| rows.map(|row| row[at]));
            Self { kept, noise: noise.map(|row| row[at]), other, age: age[at], support: support[at] }
        };
        (0..size.area()).map(|at| pixel(place(size, at % size.width, at / size.width))).collect()
    }

    fn limits(&self, limits: Limits) -> [u8; 2] {
        let noise = self.noise.map(|noise| scaled(noise, NOISE_SHARE));
        [(limits.luma + self.kept[0] / 32).max(noise[0]), limits.chroma.max(noise[1])]
    }

    fn votes(&self, seen: [u8; 3], limits: Limits, edge: u8, texture: u8) -> u8 {
        let (kept, errors, [luma, chroma]) = (self.kept, distances(seen, self.kept), self.limits(limits));
        if errors[0] <= luma && errors[1] <= chroma {
            return 0;
        }
        let votes = |distance: u8, limit: u8| {
            (0..u16::from(MAX_VOTES))
                .filter(|n| u16::from(distance) > u16::from(limit) + n * u16::from(limit / 2))
                .count() as u8
        };
        let (luma, chroma, darkening) = (luma + edge / 8, chroma + edge / 16, kept[0].saturating_sub(seen[0]));
        let sum = if darkening > luma && darkening <= scaled(kept[0], limits.shadow) {
            let tint = |c: usize| {
                let paled = towards(kept[c], 128, scaled(kept[c].abs_diff(128), limits.shadow));
                seen[c].abs_diff(seen[c].clamp(kept[c].min(paled), kept[c].max(paled)))
            };
            1 + votes(texture, luma + edge / 4) + votes(tint(1).max(tint(2)), chroma + darkening / 8)
        } else {
            votes(errors[0], luma) + votes(texture, luma + luma / 2) + votes(errors[1], chroma)
        };
        sum.min(MAX_VOTES)
    }

    fn learn(&mut self, seen: [u8; 3], limits: Limits, steps: Steps, is_covered: bool, is_ghost: bool) {
        let (errors, limits, is_young) = (distances(seen, self.kept), self.limits(limits), self.support < SETTLED);
        let is_near = |errors: [u8; 2]| errors[0] <= 2 * limits[0] && errors[1] <= 2 * limits[1];
        let (pace, fading) = (if is_young { steps.ticks } else { steps.beats }, steps.ticks.max(steps.ageing[0]));
        let mut is_rival = false;
        if is_near(errors) && is_young {
            self.support += steps.ticks;
        }
        if is_near(errors) && !is_covered {
            self.kept = from_fn(|c| towards(self.kept[c], seen[c], pace));
            self.age = self.age.min(SETTLED).saturating_sub(fading);
        } else if is_near(distances(seen, self.other)) {
            self.other = from_fn(|c| towards(self.other[c], seen[c], steps.ticks));
            self.age = self.age.saturating_add(steps.ageing[usize::from(self.age >= SETTLED)]);
            is_rival = true;
        } else {
            self.age = self.age.saturating_sub(fading);
            self.other = if self.age == 0 { seen } else { self.other };
        }
        if !is_covered && self.age < STILL {
            for (noise, error) in self.noise.iter_mut().zip(errors) {
                *noise = if error > *noise / 8 { noise.saturating_add(4 * pace) } else { noise.saturating_sub(pace) };
            }
        }
        if is_rival && ((is_young && self.age > self.support) || self.age == 255 || (is_ghost && self.age >= STILL)) {
            (self.kept, self.other) = (self.other, self.kept);
            (self.age, self.support) = (if is_young { self.support.min(self.age) } else { 0 }, self.age.min(SETTLED));
        }
    }
}

/// The sum of the votes around each pixel.
fn sums(size: Size, pixels: &[Pixel], seen: &[[u8; 3]], limits: Limits) -> Vec<u8> {
    let beside = |at: usize, right: isize, down: isize| {
        let x = (at % size.width).saturating_add_signed(right).min(size.width - 1);
        (at / size.width).saturating_add_signed(down).min(size.height - 1) * size.width + x
    };
    let slope = |at: usize, level: &dyn Fn(usize) -> i32| {
        let across = |right, down| level(beside(at, right, down)).abs_diff(level(beside(at, -right, -down))) as u8;
        across(1, 0).max(across(0, 1))
    };
    let usual = |at: usize| i32::from(pixels[at].kept[0]);
    let change = |at: usize| (i32::from(seen[at][0]) - usual(at)).clamp(-128, 127);
    let votes: Vec<_> =
        (0..size.area()).map(|at| pixels[at].votes(seen[at], limits, slope(at, &usual), slope(at, &change))).collect();
    (0..size.area()).map(|at| (0..25).map(|n| votes[beside(at, n % 5 - 2, n / 5 - 2)]).sum()).collect()
}

proptest! {
    #![proptest_config(seeded(96))]

    #[test]
    fn every_level_equals_the_reference(
        size in sizes(150, 9), padding in 0..5usize, shake in [-3..=3isize, -1..=1isize], base: [u8; 3],
        spread in prop::sample::select(&[8u8, 14, 20, 40, 255][..]), luma in 2..12u8, shadow: u8, seed: u64,
    ) {
        let (mut noise, blocks) = (Noise(seed), Bits::words(size));
        let limits = Limits { luma, chroma: luma + 1, shadow };
        let steps = Steps { ticks: 1 + noise.byte() % 16, beats: noise.byte() % 4, ageing: [noise.byte() % 9, noise.byte() % 3] };
        let mut around = |level: u8| level.saturating_sub(spread / 2).saturating_add(noise.byte() % spread);
        let planes = base.map(|level| Padded::from_fn(size, padding, |_, _| around(level)));
        let view = View { picture: Rgb::new(planes.each_ref().map(Padded::plane)), shake };
        let typical = View { shake: [0, 0], ..view }.colour(0, 0).unwrap();
        let colours: Vec<_> = (0..2 * blocks).map(|_| typical.map(|level| from_fn(|_| around(level)))).collect();
        let mut bytes = || from_fn(|_| noise.byte() >> (noise.byte() % 6));
        let usual: Vec<_> = colours[..blocks].iter().map(|&colour| Usual { colour, noise: [bytes(), bytes()] }).collect();
        let rivals: Vec<_> = colours[blocks..].iter().map(|&colour| Rival { colour, age: bytes(), support: bytes() }).collect();
        let mut words = [(); 2].map(|()| (0..blocks).map(|_| u64::from_le_bytes(from_fn(|_| noise.byte()))).collect::<Vec<_>>());
        let [covered, ghosts] = words.each_mut().map(|words| Bits::new(words, size));

        let places = || (0..size.area()).map(|at| (at % size.width, at / size.width));
        let mut pixels = Pixel::all(size, &usual, &rivals);
        let seen: Vec<_> = places().zip(&pixels).map(|((x, y), pixel)| view.colour(x, y).unwrap_or(pixel.kept)).collect();
        let expected: Vec<_> = sums(size, &pixels, &seen, limits).iter().map(|&sum| [sum >= LIKELY, sum >= SURE]).collect();
        for (((x, y), pixel), &seen) in places().zip(&mut pixels).zip(&seen) {
            pixel.learn(seen, limits, steps, covered.get(x, y), ghosts.get(x, y));
        }

        for simd in Simd::available() {
            let (mut usual, mut rivals, mut words) = (usual.clone(), rivals.clone(), [vec![7; blocks], vec![7; blocks]]);
            let mut marks = words.each_mut().map(|words| Bits::new(words, size));
            with_dirty_scratch(Rows::scratch_bytes(size), |scratch| {
                let mut rows = Rows::take(&mut Scratch::new(scratch), size);
                weigh(simd, view, &usual, limits, &mut rows, marks.each_mut());
                let lesson = Lesson { view, limits, steps, covered: &covered, ghosts: &ghosts };
                learn(simd, &lesson, &mut usual, &mut rivals, rows.colours[0]);
            });
            let found: Vec<_> = places().map(|(x, y)| marks.each_ref().map(|bits| bits.get(x, y))).collect();
            prop_assert!(found == expected, "the votes differ at {}", simd.name());
            prop_assert!(Pixel::all(size, &usual, &rivals) == pixels, "learning differs at {}", simd.name());
        }
    }
}
