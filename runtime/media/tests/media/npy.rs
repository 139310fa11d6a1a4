use std::time::Duration;

use lenslet_kernels::{Size, convert::Format};
use lenslet_media::{npy::Array, read::Options};

use crate::support::{Folder, fails, open, play};

fn file(version: u8, text: &str, data: &[u8]) -> Vec<u8> {
    let length = (text.len() as u32).to_le_bytes();
    [b"\x93NUMPY", &[version, 0][..], &length[..if version == 1 { 2 } else { 4 }], text.as_bytes(), data].concat()
}

fn array(descr: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    file(1, &format!("{{'descr': '{descr}', 'fortran_order': False, 'shape': ({shape}), }}  \n"), data)
}

#[test]
fn the_first_axis_is_time() {
    let (folder, data) = (Folder::new(), (0..24).collect::<Vec<u8>>());
    for (shape, frames, size, format) in [
        ("4, 2, 3", 4, Size::new(3, 2), Format::Grey),
        ("4, 6", 1, Size::new(6, 4), Format::Grey),
        ("2, 3, 4, 1", 2, Size::new(4, 3), Format::Grey),
        ("2, 1, 4, 3", 2, Size::new(4, 1), Format::Rgb),
    ] {
        let path = folder.file("volume", array("|u1", shape, &data));
        let shots = play(&path);
        assert_eq!((shots.len(), shots[0].layout.size, shots[0].layout.format), (frames, size, format));
        assert_eq!(shots.iter().flat_map(|shot| shot.samples.clone()).collect::<Vec<_>>(), data);
        assert_eq!(shots[frames - 1].time, Duration::from_secs(frames as u64 - 1) / 30);
        assert_eq!(open(&path, &Options::default()).unwrap().length(), Some(frames as u64));
    }
}

#[test]
fn only_zero_and_nan_become_zero_in_either_byte_order() {
    macro_rules! case {
        ($descr:literal, $numbers:expr, $levels:expr) => {
            ($descr, $numbers.map(|number| number.to_le_bytes().to_vec()), $levels)
        };
    }
    let cases = [
        case!("b1", [0u8, 1, 0, 1, 1], [0, 255, 0, 255, 255]),
        case!("u1", [0u8, 1, 7, 128, 255], [0, 1, 7, 128, 255]),
        case!("i1", [0i8, 1, -1, 127, -128], [0, 1, 1, 127, 1]),
        case!("u2", [0u16, 1, 256, 0x8000, 65535], [0, 1, 1, 128, 255]),
        case!("i2", [0i16, 1, 256, -256, 77], [0, 1, 255, 1, 77]),
        case!("u4", [0u32, 1, 256, 1 << 31, 77], [0, 1, 255, 255, 77]),
        case!("i4", [0i32, 1, 256, i32::MIN, 77], [0, 1, 255, 1, 77]),
        case!("u8", [0u64, 1, 256, 1 << 63, 77], [0, 1, 255, 255, 77]),
        case!("i8", [0i64, 1, 1 << 32, i64::MIN, 77], [0, 1, 255, 1, 77]),
        case!("f2", [0x8000u16, 1, 0x3800, 0x7c00, 0x7e00], [0, 1, 128, 255, 0]),
        case!("f4", [-0.0f32, -1e-40, 0.5, 9.0, f32::NAN], [0, 1, 128, 255, 0]),
        case!("f8", [0.0f64, 1e-300, 1.0, f64::NEG_INFINITY, f64::NAN], [0, 1, 255, 1, 0]),
    ];
    let folder = Folder::new();
    for (descr, mut numbers, levels) in cases {
        for order in ['<', '>'] {
            // Longer than the buffer that numbers are converted in.
            let data = numbers.concat().repeat(4000);
            let path = folder.file("a.npy", array(&format!("{order}{descr}"), "200, 100", &data));
            assert!(play(&path)[0].samples == levels.repeat(4000), "{order}{descr}");
            let mut part = [9; 4];
            Array::open(&path).unwrap().read(19_996, &mut part).unwrap();
            assert_eq!(part, levels[1..]);
            numbers.iter_mut().for_each(|number| number.reverse());
        }
    }
}

#[test]
fn headers_of_every_version_and_writer_are_read() {
    let folder = Folder::new();
    for version in 1..=3 {
        let text = r#"{"shape":(1L,2L,),"fortran_order" : False,"descr":"u1"}"#;
        assert_eq!(play(folder.file("a.npy", file(version, text, &[3, 4])))[0].samples, [3, 4]);
    }
}

#[test]
fn what_cannot_be_read_is_explained() {
    let folder = Folder::new();
    let fields = "{'descr': [('a', '<i4')], 'fortran_order': False, 'shape': (1, 1)}";
    for (content, words) in [
        (array("<c8", "1, 1", &[0; 8]), "`<c8`, not booleans"),
        (file(1, fields, &[0; 4]), "`records`"),
        (file(1, "{'descr': '|u1', 'fortran_order': True, 'shape': (2, 2)}", &[0; 4]), "ascontiguousarray"),
        (file(4, "{}", &[]), "version 4"),
        (file(2, "{}", &[]), "damaged"),
        (array("|u1", "-1, 2", &[]), "damaged"),
        (array("<f8", "99999999999, 99999999999", &[]), "damaged"),
        (b"\x93NUMPY\x02\x00\xff\xff\xff\xff".to_vec(), "damaged"),
        (b"PK\x03\x04 an archive".to_vec(), "numpy.save"),
    ] {
        let path = folder.file("a.npy", content);
        assert_eq!(fails(&path, &["a.npy", words]), 0);
        assert!(Array::open(&path).unwrap_err().to_string().contains(words));
    }
    for (shape, words) in [("5,", "reshape"), ("", "reshape"), ("1, 1, 1, 2", "reshape"), ("0, 2, 2", "empty")] {
        fails(folder.file("a.npy", array("|u1", shape, &[0; 5])), &[words]);
    }
    fails(folder.file("a.npy", array("|u1", "1, 1, 641", &[0; 641])), &["641x1", "max_size"]);
}

#[test]
fn a_cut_file_gives_its_whole_slices_and_then_fails() {
    let (folder, whole) = (Folder::new(), array("<u2", "3, 2, 2", &[1; 24]));
    for length in 6..whole.len() {
        let path = folder.file("a.npy", &whole[..length]);
        assert_eq!(fails(&path, &["cut short"]), length.saturating_sub(whole.len() - 24) / 8);
        assert!(Array::open(&path).unwrap_err().is_bad_input());
    }
}
