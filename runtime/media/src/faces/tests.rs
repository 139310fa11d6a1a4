use lenslet_kernels::{Plane, Simd, faces::Search};
use lenslet_operators::faces::{PersonName, Pixels};

use super::*;

/// A stump, and a tree with a tilted feature.
const CASCADE: &str = r#"<?xml version="1.0"?>
<!-- <not> <elements> -->
<opencv_storage><cascade type_id="opencv-cascade-classifier">
<stageType>BOOST</stageType><featureType>HAAR</featureType><height>8</height><width>12</width>
<stages>
<_><stageThreshold>0.</stageThreshold><weakClassifiers>
<_><internalNodes>0 -1 0 1.0e-01</internalNodes><leafValues>-1. 1.</leafValues></_></weakClassifiers></_>
<_><stageThreshold>5.0e-01</stageThreshold><weakClassifiers>
<_><internalNodes>0 1 0 0.2 -1 -2 1 0.</internalNodes><leafValues>0. 0. 1.</leafValues></_></weakClassifiers></_>
</stages><features>
<_><rects><_>0 0 12 8 -1.</_><_>6 0 6 8 2.</_></rects></_>
<_><rects><_>3 1 2 2 -1.</_><_>9 1 2 2 1.</_></rects><tilted>1</tilted></_>
</features></cascade></opencv_storage>"#;

/// How many windows pass in a picture of 12x8 whose right half is bright, but for these pixels.
fn passes(cascade: &Cascade, dark: impl Fn(usize, usize) -> bool) -> usize {
    let pixels = Vec::from_iter(
        (0..96).map(|at| if at % 12 < 6 || dark(at % 12, at / 12) { 50 * u8::from(at % 12 < 6) } else { 250 }),
    );
    let (size, search) = (Size::new(12, 8), Search::new(2.0, 0));
    let (mut count, scratch) = (0, &mut vec![0; Search::scratch_bytes(size)]);
    search.detect(Simd::detect(), cascade, Plane::new(&pixels, size), scratch, &mut |_| count += 1);
    count
}

#[test]
fn stumps_trees_and_tilted_features_are_read() {
    let cascade = cascade::parse(CASCADE.as_bytes()).unwrap();
    assert_eq!((cascade.window(), passes(&cascade, |_, _| false)), (Size::new(12, 8), 1));
    assert_eq!(passes(&cascade, |x, y| x.abs_diff(8) + y.abs_diff(2).min(y.abs_diff(3)) < 2), 0);
    assert_eq!(passes(&cascade, |_, _| true), 0);
}

#[test]
fn what_cannot_be_read_is_named() {
    for (old, new, cause) in [
        ("HAAR", "LBP", "LBP features"),
        ("opencv-cascade-classifier", "opencv-haar-classifier", "old format"),
        ("featureType", "other", "holds no cascade"),
        ("</opencv_storage>", "", "cut short"),
        ("0 -1 0 1.0e-01", "0 -1 2 1.0e-01", "a feature is missing (line 7)"),
        ("0 -1 0 1.0e-01", "0 -9223372036854775808 0 1", "a leaf is missing"),
        ("-1 -2 1 0.", "1 -2 1 0.", "backwards"),
        ("6 0 6 8", "7 0 6 8", "outside the window"),
        ("6 0 6 8", "6 0 six 8", "`six`"),
        ("<width>12", "<width>4000000000", "128 pixels"),
        ("<stages>", &"<a>".repeat(100_000), "too deep"),
        ("<stages>", &"<a b='/>'>".repeat(100_000), "too deep"),
    ] {
        let message = cascade::parse(CASCADE.replace(old, new).as_bytes()).unwrap_err();
        assert!(message.contains(cause) && message.contains("name a Haar cascade"), "{cause}: {message}");
    }
    let message = |path: &str| read_cascade(Path::new(path)).unwrap_err().to_string();
    assert!(message("no/such.xml").contains("apt-get install opencv-data") && message(".").contains("is a file"));
}

#[test]
fn no_damage_to_a_cascade_panics() {
    for (at, byte) in (0..CASCADE.len()).flat_map(|at| b"9-<\xff".map(|byte| (at, byte))) {
        let mut file = CASCADE.as_bytes().to_vec();
        assert!(cascade::parse(&file[..at]).is_err());
        file[at] = byte;
        if let (Ok(cascade), b'9' | b'-') = (cascade::parse(&file), byte) {
            assert!(passes(&cascade, |_, _| false) < 20);
        }
    }
}

#[test]
fn a_gallery_comes_back_the_same_and_a_newer_or_damaged_one_is_refused() {
    let pixels = |step: f32| Pixels::from_fn(|at, _| (at as f32 * step).sin() / 17.0);
    let face = (PersonName::new("1e3").unwrap(), std::array::from_fn(|at| if at < 2 { 0.25 } else { 0.0 }).into());
    let gallery =
        Gallery { mean: pixels(1.0), eigenfaces: vec![pixels(2.0), pixels(3.0)], faces: vec![face], threshold: 0.5 };
    let file = String::from_utf8(encode_gallery(&gallery)).unwrap();
    assert_eq!(gallery::parse(file.as_bytes()), Ok(gallery));
    for (old, new, cause) in [
        (r#""version":1,"threshold""#, r#""version":2,"limit""#, "version 2"),
        ("[0.25,0.25]", "[0.25]", "damaged"),
        ("[0.25,0.25]", "[0.25,1e39]", "damaged"),
        (r#""mean":["#, r#""mean":[0,"#, "damaged"),
        ("1e3", "unknown", "damaged"),
        ("]]}", "", "damaged"),
    ] {
        assert!(gallery::parse(file.replace(old, new).as_bytes()).unwrap_err().contains(cause), "{new}");
    }
}
