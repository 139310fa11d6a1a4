//! The whole model, on a small scene in which one thing happens at a time.

use alloc::vec::Vec;

use super::*;
use crate::testing::{Noise, Padded, with_dirty_scratch};

const SIZE: Size = Size::new(100, 80);
const BOX: usize = 20;

/// Tiles of many colours, which go on past the picture's edges.
fn floor(x: usize, y: usize) -> [u8; 3] {
    let mut noise = Noise(((x / 7 * 1009 + y / 7 + 5000) as u64).wrapping_pow(3));
    let level = 70 + noise.byte() % 80;
    [level + 20, level, level - noise.byte() % 20]
}

/// The floor, with a blue box at `left`.
fn with_box(left: usize) -> impl Fn(usize, usize) -> [u8; 3] {
    move |x, y| if (left..left + BOX).contains(&x) && (30..30 + BOX).contains(&y) { [20, 30, 120] } else { floor(x, y) }
}

fn lit(colour: [u8; 3], gain: f32) -> [u8; 3] {
    colour.map(|level| (f32::from(level) * gain) as u8)
}

struct Camera<'a> {
    model: Background,
    settings: Settings<'a>,
    rate: f32,
    time: Duration,
    noise: Noise,
    reports: Vec<Report>,
}

impl Camera<'_> {
    fn new(rate: f32) -> Self {
        let settings = Settings {
            cleaning: Cleaning { min_area: 8, close_radius: 1, max_hole_area: 80 },
            ..Settings::for_size(SIZE)
        };
        Self {
            model: Background::new(SIZE),
            settings,
            rate,
            time: Duration::ZERO,
            noise: Noise(1),
            reports: Vec::new(),
        }
    }

    /// One that has watched the empty floor for long enough.
    fn settled(rate: f32) -> Self {
        let mut camera = Self::new(rate);
        assert!(camera.watch(5.0, floor).iter().all(|&marked| marked == 0));
        camera.reports.clear();
        camera
    }

    fn take(&mut self, size: Size, scene: impl Fn(usize, usize) -> [u8; 3]) -> Vec<u8> {
        let colours = Padded::from_fn(size, 0, scene).pixels();
        let planes = [0, 1, 2].map(|c| {
            Padded::from_fn(size, 3, |x, y| colours[y * size.width + x][c].saturating_add(self.noise.byte() % 4))
        });
        let (picture, mut mask) = (Rgb::new(planes.each_ref().map(Padded::plane)), Padded::from_fn(size, 1, |_, _| 7));
        self.reports.push(with_dirty_scratch(Background::scratch_bytes(size), |scratch| {
            self.model.apply(Simd::detect(), picture, self.time, &self.settings, mask.plane_mut(), scratch)
        }));
        self.time += Duration::from_secs_f32(1.0 / self.rate);
        mask.pixels()
    }

    fn marked(&mut self, scene: impl Fn(usize, usize) -> [u8; 3]) -> usize {
        self.take(SIZE, scene).iter().filter(|&&pixel| pixel != 0).count()
    }

    /// How many pixels are marked in each frame.
    fn watch(&mut self, seconds: f32, scene: impl Fn(usize, usize) -> [u8; 3]) -> Vec<usize> {
        (0..(seconds * self.rate) as usize).map(|_| self.marked(&scene)).collect()
    }

    /// For how long anything is marked, within `seconds`.
    fn marked_for(&mut self, seconds: f32, scene: impl Fn(usize, usize) -> [u8; 3]) -> f32 {
        self.watch(seconds, scene)
            .iter()
            .rposition(|&marked| marked > 0)
            .map_or(0.0, |last| (last + 1) as f32 / self.rate)
    }

    fn restarts(&self) -> usize {
        self.reports.iter().filter(|report| report.restarted).count()
    }
}

fn is_box(marked: usize) -> bool {
    marked.abs_diff(BOX * BOX) < 40
}

#[test]
fn what_stops_is_absorbed_after_the_set_time_at_any_rate_and_leaves_no_lasting_ghost() {
    for rate in [4.0, 10.0, 25.0, 30.0] {
        let mut camera = Camera::settled(rate);
        camera.settings.absorb_after = Duration::from_secs(5);
        assert!(camera.watch(4.5, with_box(40)).into_iter().all(is_box), "at {rate}");
        assert!((0.25..=1.0).contains(&camera.marked_for(2.0, with_box(40))), "at {rate}");
        camera.settings.absorb_after = Duration::from_secs(60);
        assert!(camera.marked_for(2.0, floor) <= 1.25, "at {rate}");
    }
}

#[test]
fn what_was_in_the_first_frame_leaves_no_lasting_ghost() {
    for (parked_s, ghost_s) in [(0.05, 0.3), (6.0, 1.0)] {
        let mut camera = Camera::new(25.0);
        camera.watch(parked_s, with_box(40));
        assert!((0.01..ghost_s).contains(&camera.marked_for(2.0, floor)), "after {parked_s} s");
    }
}

#[test]
fn a_soft_shadow_is_left_out_unless_it_is_wanted() {
    let scene = |x: usize, y: usize| {
        let depth = (20.0 - x.abs_diff(70).max(y.abs_diff(40)) as f32).clamp(0.0, 8.0) / 8.0;
        lit(with_box(10)(x, y), 1.0 - 0.3 * depth)
    };
    let mut camera = Camera::settled(10.0);
    assert!(is_box(camera.marked(scene)));
    camera.settings.shadow = 0.0;
    assert!(camera.marked(scene) > 2 * BOX * BOX);
}

#[test]
fn an_object_stays_marked_through_changes_of_exposure() {
    let mut camera = Camera::settled(10.0);
    for gain in [1.0, 0.95, 0.9, 0.6, 0.65, 1.0, 1.3, 1.0] {
        assert!(camera.watch(0.3, |x, y| lit(with_box(40)(x, y), gain)).into_iter().all(is_box), "at {gain}");
    }
}

#[test]
fn shake_is_measured_and_the_mask_moves_with_the_picture() {
    let mut camera = Camera::settled(10.0);
    for [right, down] in [[1, 0], [3, 2], [0, 5], [9, 4], [0, 0]] {
        let mask = camera.take(SIZE, |x, y| with_box(40)(x + right, y + down));
        assert_eq!(camera.reports.last().unwrap().shake, [-(right as isize), -(down as isize)]);
        assert!(is_box(mask.iter().filter(|&&pixel| pixel != 0).count()));
        assert_eq!([37, 42].map(|x| mask[(32 - down) * SIZE.width + x - right]), [0, 255]);
    }
}

#[test]
fn another_view_is_learned_without_a_storm() {
    let views: [fn(usize, usize) -> [u8; 3]; 3] =
        [|x, y| floor(x + 333, y + 200), |x, y| [250 - floor(x, y)[2]; 3], |x, y| lit(floor(x, y), 0.1)];
    for view in views {
        let mut camera = Camera::settled(25.0);
        assert_eq!((camera.marked_for(1.0, view), camera.restarts()), (0.0, 1));
        assert!(is_box(camera.marked(|x, y| if x < BOX && y < BOX { [250, 250, 0] } else { view(x, y) })));
    }
}

#[test]
fn a_flash_does_not_cost_the_model() {
    let mut camera = Camera::settled(25.0);
    assert_eq!(camera.watch(0.1, |_, _| [255; 3]), [0, 0]);
    assert!(is_box(camera.marked(with_box(40))) && camera.reports[0].blind && camera.restarts() == 0);
}

#[test]
fn an_ignored_area_is_never_marked_and_upsets_nothing() {
    let ignored = Padded::from_fn(SIZE, 2, |x, _| u8::from(x >= 35));
    let mut camera = Camera::settled(10.0);
    camera.settings.ignore = Some(ignored.plane());
    for level in [0, 255, 30, 200, 0] {
        assert!(is_box(camera.marked(|x, y| if x >= 35 { [level; 3] } else { with_box(5)(x, y) })));
    }
}

#[test]
fn any_size_may_follow_any_other() {
    let (mut camera, mut noise) = (Camera::new(5.0), Noise(2));
    for (width, height) in [(1, 1), (2, 7), (0, 0), (100, 1), (1, 80), (64, 3), (65, 79), (100, 80)] {
        let size = Size::new(width, height);
        assert!((0..3).all(|_| camera.take(size, floor) == vec![0; size.area()]), "{size}");
        for _ in 0..8 {
            let (side, colour) = (usize::from(noise.byte() % 60), [(); 3].map(|()| noise.byte()));
            let mask = camera.take(size, |x, y| if x.max(y) < side { colour } else { floor(x, y) });
            assert!(mask.iter().all(|pixel| [0, 255].contains(pixel)), "{size}");
        }
    }
}
