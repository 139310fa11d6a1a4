//! Which pixels a request means, and which picture they are cut from.

use std::any::Any;

use lenslet_core::Shape;
use lenslet_kernels::Size;
use lenslet_link::Region;
use lenslet_operators::payload::bound;

use crate::link::codec::Scissors;

/// x, y, width and height.
pub(super) type Area = [usize; 4];

/// The largest shape of `region` in a stream of `shape`, or why it cannot be served. Only the pictures tell that of a
/// region in degrees, so it is given as no size at all.
pub(super) fn shape_of(region: Region, scissors: Option<Scissors>, shape: Shape) -> Result<Shape, String> {
    let scissors = scissors.ok_or("it is no picture, so it has no regions; leave the region out")?;
    let area = match region {
        Region::Degrees(_) if !scissors.locates => {
            return Err("it has no geographic reference; give the region in pixels or fractions".into());
        }
        Region::Degrees([_, south, _, north]) if south >= north => {
            return Err("its south is not below its north; give west, south, east and north".into());
        }
        Region::Degrees(_) => Some([0; 4]),
        other => in_pixels(other, bound(shape)),
    };
    let [_, _, width, height] =
        area.ok_or_else(|| format!("the region is empty or outside its {} pixels; ask for one within", bound(shape)))?;
    Ok(Shape::picture(width, height).with_items(shape.items))
}

/// The part of `region` that `picture` shows, if any.
pub(super) fn find(region: Region, scissors: Scissors, picture: &dyn Any) -> Option<Area> {
    let size = (scissors.extent)(picture);
    match region {
        Region::Degrees(degrees) => clipped((scissors.locate)(picture, degrees)?, size),
        other => in_pixels(other, size),
    }
}

fn in_pixels(region: Region, size: Size) -> Option<Area> {
    // As for a camera's `crop`, the length does not depend on the start.
    let span = |start: f64, length: f64, side: usize| {
        let whole = |share: f64| (share * side as f64).round() as usize;
        let count = whole(length).max(1).min(side);
        (start >= 0.0 && length > 0.0 && start + length <= 1.0 + 1e-6).then(|| (whole(start).min(side - count), count))
    };
    match region {
        Region::Pixels(area) => clipped(area.map(|number| number as usize), size),
        Region::Fractions([left, top, across, down]) => {
            let ((x, width), (y, height)) = (span(left, across, size.width)?, span(top, down, size.height)?);
            clipped([x, y, width, height], size)
        }
        Region::Degrees(_) => None,
    }
}

fn clipped([x, y, width, height]: Area, size: Size) -> Option<Area> {
    let (width, height) = (width.min(size.width.checked_sub(x)?), height.min(size.height.checked_sub(y)?));
    (width > 0 && height > 0).then_some([x, y, width, height])
}

pub(super) fn pixels([_, _, width, height]: Area) -> usize {
    width * height
}

/// The smallest of the regions `made` that contains `area`, and where `area` lies within it.
pub(super) fn smallest_around<T>(area: Area, made: impl Iterator<Item = (T, Area)>) -> Option<(T, Area)> {
    let contains = |outer: &Area| {
        (0..2).all(|axis| outer[axis] <= area[axis] && area[axis] + area[axis + 2] <= outer[axis] + outer[axis + 2])
    };
    let (found, [x, y, ..]) = made.filter(|(_, outer)| contains(outer)).min_by_key(|&(_, outer)| pixels(outer))?;
    Some((found, [area[0] - x, area[1] - y, area[2], area[3]]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_region_is_cut_from_the_smallest_that_contains_it() {
        let made = [("large", [0, 0, 90, 90]), ("small", [10, 20, 30, 30]), ("beside", [16, 20, 9, 9])];
        assert_eq!(smallest_around([15, 25, 4, 4], made.into_iter()), Some(("small", [5, 5, 4, 4])));
        assert_eq!(smallest_around([15, 25, 26, 4], made.into_iter()), Some(("large", [15, 25, 26, 4])));
        assert_eq!(smallest_around([88, 0, 4, 4], made.into_iter()), None);
    }

    #[test]
    fn a_region_stays_within_any_picture() {
        let half = Region::Fractions([0.5, 0.5, 0.5, 0.5]);
        assert_eq!(in_pixels(half, Size::new(1, 1)), Some([0, 0, 1, 1]));
        assert_eq!(in_pixels(half, Size::new(2, 7)), Some([1, 3, 1, 4]));
        assert_eq!(in_pixels(half, Size::default()), None);
        assert_eq!(in_pixels(Region::Pixels([1, 2, u32::MAX, 3]), Size::new(2, 7)), Some([1, 2, 1, 3]));
        assert_eq!(in_pixels(Region::Pixels([2, 2, 1, 1]), Size::new(2, 7)), None);
    }
}
