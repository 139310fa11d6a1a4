//! A gallery must go on knowing its people, which also pins how portraits are cut and compared.

use lenslet_core::{Payload, Shape};
use lenslet_kernels::Size;
use lenslet_media::faces::{encode_gallery, read_gallery};
use lenslet_operators::{
    faces::{Face, Gallery, PersonName, Portrait},
    payload::Frame,
};

use crate::release::{Release, assert_refuses, raise};

const FILE: &str = "gallery.json";
/// Each is a pattern, made from this number.
const PEOPLE: [(&str, usize); 2] = [("Ripples", 3), ("Waves", 7)];

fn portrait(seed: usize) -> Portrait {
    let (size, mut frame) = (Size::new(48, 48), Frame::with_shape(Shape::picture(48, 48)));
    let mut grey = frame.write_grey(size);
    for y in 0..size.height {
        grey.row_mut(y).iter_mut().enumerate().for_each(|(x, pixel)| *pixel = (seed * x + y * y / seed) as u8);
    }
    Portrait::new(&frame, &Face::new([4, 4, 40, 40], 1), size)
}

pub(crate) fn freeze(release: &Release) {
    let portraits = PEOPLE.map(|(name, seed)| (PersonName::new(name).unwrap(), portrait(seed)));
    release.write(FILE, encode_gallery(&Gallery::train(&portraits)));
}

#[test]
fn a_gallery_knows_its_people_and_a_newer_one_is_refused() {
    for release in Release::all() {
        let gallery = read_gallery(&release.path(FILE)).unwrap();
        for (name, seed) in PEOPLE {
            let identity = gallery.identify(&portrait(seed), None).unwrap();
            assert!(identity.label() == name && identity.distance < 0.01, "{identity:?}");
        }
        assert_eq!(gallery.identify(&portrait(19), None).unwrap().name, None);

        let site = release.copy();
        let newer = raise(&site, FILE);
        assert_refuses(&read_gallery(&site.path(FILE)).unwrap_err().to_string(), FILE);
        assert!(site.read(FILE) == newer);
    }
}
