use alloc::{format, sync::Arc, vec, vec::Vec};

use lenslet_core::{Held, Payload, Shape};
use lenslet_kernels::Size;

use super::*;
use crate::{
    draw::DrawFaces,
    payload::{Frame, List},
    testing,
    wire::Wire,
};

const SHAPE: Shape = Shape::picture(120, 100).with_items(4);

fn grey(size: Size, pixel: impl Fn(usize, usize) -> u8) -> Frame {
    let mut frame = Frame::with_shape(SHAPE);
    let mut plane = frame.write_grey(size);
    (0..size.area()).map(|at| (at % size.width, at / size.width)).for_each(|(x, y)| plane.row_mut(y)[x] = pixel(x, y));
    frame
}

fn list(picture: Size, faces: &[Face]) -> List<Face> {
    let mut list = List::with_shape(SHAPE);
    list.start(picture);
    assert_eq!(list.extend(faces.iter().copied()), 0);
    list
}

fn hash(numbers: [usize; 3]) -> u8 {
    let mix = |hash: u32, &number: &usize| (hash ^ hash >> 15 ^ number as u32).wrapping_mul(0x9e37_79b1);
    (numbers.iter().chain(&[0]).fold(1, mix) >> 24) as u8
}

/// Blocks that are the `person`'s own, under noise and an exposure that are the `take`'s.
fn portrait(person: usize, take: usize) -> Portrait {
    let pixel = |x, y| (hash([person, x / 8, y / 8]) / 2 + hash([take, x, y]) / 8) / (1 + take as u8 % 2) + take as u8;
    let frame = grey(Size::new(48, 48), pixel);
    Portrait::new(&frame, &Face::new([0, 0, 48, 48], 1), frame.size())
}

fn name(person: usize) -> PersonName {
    PersonName::new(&format!("person {person}")).unwrap()
}

#[test]
fn known_people_are_named_in_another_light_and_strangers_are_not() {
    for (people, takes) in [(1, 1), (1, 3), (6, 3)] {
        let enrolled = (0..people * takes).map(|index| (name(index % people), portrait(index % people, index)));
        let gallery = Gallery::train(&enrolled.collect::<Vec<_>>());
        assert_eq!(gallery.eigenfaces.len(), people * takes - 1);
        for (row, one) in gallery.eigenfaces.iter().enumerate() {
            let products = gallery.eigenfaces.iter().map(|other| one.dot(other)).enumerate();
            assert!(products.into_iter().all(|(column, product)| (product - f32::from(row == column)).abs() < 1e-3));
        }
        for person in 0..10 {
            let identity = gallery.identify(&portrait(person, 41), None).unwrap();
            assert_eq!(identity.name, (person < people).then(|| name(person)), "{identity:?}");
        }
        assert!(gallery.identify(&portrait(0, 0), None).unwrap().distance < 0.01);
        assert_eq!(gallery.identify(&portrait(0, 41), Some(0.001)).unwrap().label(), "unknown");
        assert!(gallery.identify(&portrait(9, 41), Some(2.0)).unwrap().name.is_some());
    }
}

#[test]
fn people_who_look_alike_tighten_the_threshold() {
    let threshold = |other| Gallery::train(&[(name(0), portrait(0, 0)), (name(1), portrait(other, 2))]).threshold;
    assert!(threshold(0) < 0.3 && threshold(1) == 0.6);
}

#[test]
fn blurring_leaves_only_the_means_and_touches_nothing_else() {
    let (size, face) = (Size::new(120, 100), Face::new([20, 15, 20, 20], 5));
    let blurred = |pixel: fn(usize, usize) -> u8, enabled: bool| {
        let (mut frame, faces) = (grey(size, pixel), list(Size::new(60, 50), &[face]));
        frame.jpeg = Some(Arc::new(vec![0xff, 0xd8]));
        let mut blur = testing::map::<BlurFaces>(&[("enabled", enabled.into())], &[SHAPE, SHAPE]);
        let output = blur.map((Held::new(frame), &faces)).unwrap();
        assert!(output.jpeg.is_none());
        Vec::from_iter(output.grey().unwrap().rows().flatten().copied())
    };
    let chequers = |x, y| if (x / 4 + y / 4) % 2 == 0 { 200 } else { 0 };
    for (at, (&hidden, &plain)) in blurred(chequers, true).iter().zip(&blurred(chequers, false)).enumerate() {
        let (x, y) = (at % 120, at / 120);
        let is_covered = (28..92).contains(&x) && (18..82).contains(&y);
        assert_eq!((hidden, plain), (if is_covered { 100 } else { plain }, chequers(x, y)), "{x}, {y}");
    }
}

#[test]
fn tiny_and_flat_frames_are_survived() {
    let gallery = Gallery::train(&[(name(0), portrait(0, 0)), (name(1), portrait(1, 1))]);
    for size in [Size::new(1, 1), Size::new(2, 7), Size::new(119, 3)] {
        let (frame, mut faces) = (grey(size, |_, _| 77), list(size, &[]));
        let mut search = lenslet_kernels::faces::Search::new(1.1, 3);
        search.max_width = 99;
        assert_eq!((find(search, None, &frame, &mut [], &mut faces), faces.len()), (0, 1));
        faces[0].identity = gallery.identify(&Portrait::new(&frame, &faces[0], size), None);
        assert_eq!(faces[0].identity.unwrap().label(), "unknown");
        let mut draw = testing::map::<DrawFaces>(&[], &[SHAPE, SHAPE]);
        let marked = draw.map((&frame, Some(&faces))).unwrap();
        assert_ne!(marked.rgb().row(0).map(|row| row[0]), [77; 3]);
        let mut blur = testing::map::<BlurFaces>(&[], &[SHAPE, SHAPE]);
        assert_eq!(blur.map((Held::new(marked.clone()), &faces)).unwrap().size(), size);
        assert!(
            blur.map((Held::new(frame), &faces)).unwrap().grey().unwrap().rows().flatten().all(|&pixel| pixel == 77)
        );
    }
}

#[test]
fn faces_travel_whole_and_names_stay_text() {
    let known = |name| Face { identity: Some(Identity { name, distance: 0.5 }), ..Face::new([10, 0, 30, 25], 7) };
    let faces = [Face::new([0, 25, 10, 25], 4), known(None), known(PersonName::new("007 \"Zoë\"").ok())];
    let (faces, mut bytes, mut copy) = (list(Size::new(40, 50), &faces), Vec::new(), List::<Face>::with_shape(SHAPE));
    let expected = concat!(
        r#"{"faces":[{"box":[0.0,0.5,0.25,0.5],"votes":4},"#,
        r#"{"box":[0.25,0.0,0.75,0.5],"votes":7,"name":"unknown","distance":0.5},"#,
        r#"{"box":[0.25,0.0,0.75,0.5],"votes":7,"name":"007 \"Zoë\"","distance":0.5}]}"#
    );
    faces.encode(&mut bytes);
    copy.decode(&bytes, SHAPE).unwrap();
    assert_eq!((&*copy, serde_json::to_string(&copy).unwrap()), (&*faces, expected.into()));
    assert!((0..bytes.len()).all(|length| copy.decode(&bytes[..length], SHAPE).is_err()));
    bytes[0] = 39;
    assert!(copy.decode(&bytes, SHAPE).is_err(), "a face reaches outside the picture");
    assert!(["", "unknown", "a\nb", &"é".repeat(33)].iter().all(|text| PersonName::new(text).is_err()));
}
