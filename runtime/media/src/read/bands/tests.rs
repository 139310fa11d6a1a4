use lenslet_kernels::Plane;
use tempfile::TempDir;

use super::*;
use crate::picture::{Samples, npy_header};

fn read_all(files: &[(&str, Vec<u8>)], input: &str) -> Result<Vec<Vec<f32>>, Error> {
    let (folder, mut found) = (TempDir::new().unwrap(), Vec::new());
    files.iter().for_each(|(name, bytes)| fs::write(folder.path().join(name), bytes).unwrap());
    let mut bands = Bands::open(&folder.path().join(input), Size::new(4, 4))?;
    let mut take = |size: Size, levels: &[f32]| {
        assert_eq!(size.area(), levels.len());
        found.push(levels.to_vec());
        Ok(())
    };
    while bands.read(&mut take)? {}
    Ok(found)
}

fn written<T: bytemuck::Pod>(column: [T; 2], descr: &'static str, extension: &str) -> Vec<u8> {
    let (mut samples, mut file) = (Samples::default(), Vec::new());
    samples.copy(Plane::new(&column, Size::new(1, 2)), descr, 1);
    samples.encode(extension, &mut file).unwrap();
    file
}

fn every_format() -> [(&'static str, Vec<u8>); 8] {
    [
        ("a1.png", written([1u16, 60000], "<u2", "png")),
        ("a2.png", written([2u8, 200], "|u1", "png")),
        ("a3.pfm", written([-1.5f32, 1e20], "<f4", "pfm")),
        ("a4.pfm", b"Pf 1 1 1.0\n\x40\x20\0\0".into()),
        ("a5.pgm", b"P5 2 1 1023\n\0\x05\x03\xff".into()),
        ("a9.pgm", b"P2\n# text\n2 1 4095 6 4000".into()),
        ("a10.npy", [npy_header(">i2", &[2, 1, 1]), vec![0xff, 0xfe, 1, 0]].concat()),
        ("b.npy", written([0.25f64, -3.0], "<f8", "npy")),
    ]
}

#[test]
fn each_format_gives_its_own_numbers() {
    let expected: [&[f32]; 9] =
        [&[1., 6e4], &[2., 200.], &[-1.5, 1e20], &[2.5], &[5., 1023.], &[6., 4e3], &[-2.], &[256.], &[0.25, -3.]];
    assert_eq!(read_all(&every_format(), "").unwrap(), expected);
    assert_eq!(read_all(&every_format(), "a*.pgm").unwrap(), expected[4..6]);
    assert_eq!(read_all(&every_format(), "a10.npy").unwrap(), expected[6..8]);
}

#[test]
fn bad_files_are_named_with_a_remedy() {
    for (bytes, words) in
        [(&b"P5 5 1 255 abcde"[..], "raise `size`"), (b"P6 1 1 255 abc", "`camera`"), (b"", "replace")]
    {
        let message = read_all(&[("x.pgm", bytes.into())], "").unwrap_err().to_string();
        assert!(message.contains("x.pgm") && message.contains(words), "{message}");
    }
    assert!(read_all(&every_format(), "c*").unwrap_err().to_string().contains("no PNG"));
    for (name, bytes) in every_format().into_iter().filter(|(name, _)| *name != "a9.pgm") {
        // A PNG's last twelve bytes and the checksum before them hold no pixels.
        let whole = bytes.len() - if name.ends_with("png") { 20 } else { 0 };
        for length in (0..whole).rev().step_by(3) {
            assert!(read_all(&[(name, bytes[..length].into())], name).is_err(), "{name} of {length} bytes");
        }
    }
}
