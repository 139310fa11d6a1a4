//! Any bytes, as a cascade and as a gallery.

use lenslet_kernels::{Plane, Size, faces::Search};
use lenslet_operators::{
    faces::{Gallery, PersonName, Pixels},
    simd,
};

use super::{cascade, encode_gallery, gallery};
use crate::fuzz::kit::{Parser, seeds};

const SIZE: Size = Size::new(14, 9);

pub(crate) const CASCADE: Parser = ("models/cascade", detect, || {
    seeds(["<storage><cascade><featureType>HAAR</featureType><height>8</height><width>12</width><stages>\n\
            <_><stageThreshold>0.5</stageThreshold><weakClassifiers>\n\
            <_><internalNodes>0 -1 0 0.1</internalNodes><leafValues>-1 1</leafValues></_>\n\
            <_><internalNodes>0 1 0 0.2 -1 -2 1 0</internalNodes><leafValues>0 0 1</leafValues></_>\n\
            </weakClassifiers></_>\n</stages><features><!-- <not> -->\n\
            <_><rects><_>0 0 12 8 -1</_><_>6 0 6 8 2</_></rects></_>\n\
            <_><rects><_>3 1 2 2 -1</_><_>9 1 2 2 1</_></rects><tilted>1</tilted></_>\n\
            </features></cascade></storage>"])
});

pub(crate) const GALLERY: Parser = ("models/gallery", read_gallery, || {
    let of = |eigenfaces| {
        let faces = vec![(PersonName::new("Ada").unwrap(), std::array::from_fn(|_| 0.25).into())];
        encode_gallery(&Gallery { mean: Pixels::zeros(), eigenfaces, faces, threshold: 0.5 })
    };
    vec![of(Vec::new()), of(vec![Pixels::zeros()])]
});

/// Whatever is taken for a cascade can be searched with.
fn detect(file: &[u8]) -> bool {
    let Ok(cascade) = cascade::parse(file) else { return false };
    let pixels = Vec::from_iter((0..SIZE.area()).map(|at| if at % SIZE.width < 7 { 0 } else { 255 }));
    let search = Search::new(2.0, 0);
    search.detect(simd(), &cascade, Plane::new(&pixels, SIZE), &mut vec![0; Search::scratch_bytes(SIZE)], &mut |_| ());
    true
}

fn read_gallery(file: &[u8]) -> bool {
    let Ok(gallery) = gallery::parse(file) else { return false };
    assert_eq!(gallery::parse(&encode_gallery(&gallery)), Ok(gallery));
    true
}
