use std::fs;

use lenslet_kernels::{Size, convert::Format};
use lenslet_media::read::Options;
use png::{BitDepth, ColorType};
use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed},
};

use crate::support::*;

fn png_of(width: u32, colours: ColorType, depth: BitDepth, row: &[u8]) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width, 1);
    encoder.set_color(colours);
    encoder.set_depth(depth);
    if colours == ColorType::Indexed {
        encoder.set_palette(&[1, 2, 3, 4, 5, 6]);
        encoder.set_trns(&[0]);
    }
    encoder.write_header().unwrap().write_image_data(row).unwrap();
    file
}

fn grey_png(level: u8) -> Vec<u8> {
    png_of(1, ColorType::Grayscale, BitDepth::Eight, &[level])
}

/// Files of two pixels, and their samples.
fn variety() -> Vec<(Vec<u8>, &'static [u8])> {
    const RGB: &[u8] = &[1, 2, 3, 4, 5, 6];
    vec![
        (png_of(2, ColorType::Grayscale, BitDepth::One, &[0x40]), &[0, 255]),
        (png_of(2, ColorType::Grayscale, BitDepth::Sixteen, &[7, 7, 255, 255]), &[7, 255]),
        (png_of(2, ColorType::GrayscaleAlpha, BitDepth::Eight, &[7, 0, 8, 255]), &[7, 8]),
        (png_of(2, ColorType::Rgb, BitDepth::Eight, RGB), RGB),
        (png_of(2, ColorType::Rgba, BitDepth::Eight, &[1, 2, 3, 9, 4, 5, 6, 9]), RGB),
        (png_of(2, ColorType::Indexed, BitDepth::Four, &[0x01]), RGB),
        (b"P1 2 1 10".into(), &[0, 255]),
        (b"P2\r\n# a comment 5\r\n2 1\r\n15\r\n1 15\r\n".into(), &[17, 255]),
        (b"P3 2 1 255 1 2 3 4 5 6".into(), RGB),
        (b"P4 2 1\n\x40".into(), &[255, 0]),
        (b"P5 2 1 255\n\n ".into(), &[10, 32]),
        (b"P5 2 1 1023\n\x02\x00\x03\xff".into(), &[128, 255]),
        (b"P6 2 1 255\n\x01\x02\x03\x04\x05\x06".into(), RGB),
    ]
}

#[test]
fn every_kind_of_picture_becomes_grey_or_rgb() {
    let folder = Folder::new();
    for (file, expected) in variety() {
        let shots = play(folder.file("picture", &file));
        let format = if expected.len() == 2 { Format::Grey } else { Format::Rgb };
        assert_eq!((shots.len(), shots[0].layout.format, &shots[0].samples[..]), (1, format, expected), "{file:?}");
    }
}

#[test]
fn a_folder_plays_in_natural_order_without_its_strays() {
    let folder = Folder::new();
    let names =
        ["frame.png", "frame1.PNG", "Frame2.png", "frame003.jpg", "frame10.png", "frame99999999999999999999999.pgm"];
    for (level, name) in names.iter().enumerate() {
        folder.file(name, grey_png(level as u8));
    }
    folder.file("last.JPEG", flat_jpeg(6));
    folder.file("notes.txt", "stray");
    folder.file("._frame1.png", "stray");
    fs::create_dir(folder.path("more.png")).unwrap();
    assert_eq!(open(folder.root(), &Options::default()).unwrap().length(), Some(7));
    let shots = play(folder.root());
    assert!(shots.iter().map(|shot| shot.samples[0]).eq(0..7));
    assert_eq!((shots[6].layout.size, shots[6].time.as_millis()), (Size::new(33, 17), 200));
}

#[test]
fn a_bad_picture_is_named() {
    let folder = Folder::new();
    fails(folder.root(), &["holds no PNG"]);
    folder.file("1.png", grey_png(0));
    for (file, words) in [
        (grey_png(0)[..45].to_vec(), "PNG picture is cut short"),
        (b"P6 2 2 255\nabc".into(), "cut short at byte 14"),
        (b"<html>".into(), "not a PNG"),
        (b"P5 4000000000 4000000000 255\n".into(), "over the limit"),
        (png_of(641, ColorType::Grayscale, BitDepth::Eight, &[0; 641]), "641x1, over the limit"),
        (jpeg_of(&[0; 3 * 481], [1, 481], jpeg_encoder::SamplingFactor::F_1_1), "1x481, over the limit"),
    ] {
        folder.file("2.png", file);
        assert_eq!(fails(folder.root(), &["2.png, frame 1", words]), 1);
    }
}

proptest! {
    #![proptest_config(Config { cases: 600, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_damage_gives_whole_frames_or_names_the_file(
        kind in 0..30_usize,
        changes in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..4),
    ) {
        let mut file = match variety().get(kind) {
            Some((file, _)) => file.clone(),
            None if kind < 18 => b"YUV4MPEG2 W1 H1 F1:1 C420p10\nFRAME\nabcdefFRAME\nabcdef".into(),
            None => flat_jpeg(99).repeat(2),
        };
        // Keeps the mark of the format, so that ffmpeg is not asked.
        let kept = if kind < 13 { 4 } else { 9 };
        for (place, byte) in changes {
            *place.get_mut(&mut file[kept..]) = byte;
        }
        let options = Options { max_size: Size::new(300, 300), ..Options::default() };
        let (shots, message) = play_with(Folder::new().file("harmed", file), &options);
        prop_assert!(shots.iter().all(|shot| shot.layout.size.fits(options.max_size) && !shot.samples.is_empty()));
        prop_assert!(message.map_or(!shots.is_empty(), |message| message.contains("harmed")));
    }
}
