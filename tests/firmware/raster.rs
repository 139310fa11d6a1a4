//! Bands through real firmware, against direct computations.

use std::{
    fs,
    net::TcpListener,
    path::{Path, PathBuf},
    process::{Child, Stdio},
    sync::LazyLock,
};

use lenslet::payload::Size;
use lenslet_media::read::Bands;

use crate::runs::{Site, build, wait_until};

static PRODUCER: LazyLock<PathBuf> = LazyLock::new(|| build("configs/satellite-producer.toml"));
static CONSUMER: LazyLock<PathBuf> = LazyLock::new(|| build("configs/satellite-consumer.toml"));
static RASTERS: LazyLock<PathBuf> = LazyLock::new(|| build("tests/firmware/programs/rasters.toml"));

fn read(path: &Path) -> Vec<Vec<f32>> {
    let (mut bands, mut all) = (Bands::open(path, Size::new(720, 440)).unwrap(), Vec::new());
    let mut keep = |_, levels: &[f32]| {
        all.push(levels.to_vec());
        Ok(())
    };
    while bands.read(&mut keep).unwrap() {}
    all
}

/// Writes `in/0.pgm` and so on, of 40x30, and returns their levels.
fn write_pictures(site: &Site, top: u16, level: impl Fn(usize, usize, usize) -> usize) -> Vec<Vec<f32>> {
    let picture = |number| {
        let levels: Vec<_> = (0..1200).map(|index| level(number, index % 40, index / 40) as u16).collect();
        let body = levels.iter().flat_map(|level| level.to_be_bytes().into_iter().skip(usize::from(top < 256)));
        site.write(&format!("in/{number}.pgm"), Vec::from_iter(format!("P5 40 30 {top}\n").bytes().chain(body)));
        levels.into_iter().map(f32::from).collect()
    };
    (0..5).map(picture).collect()
}

/// A firmware that does not outlive a failed test.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        drop(self.0.kill().and_then(|()| self.0.wait()));
    }
}

/// The masks that the consumer writes.
fn produce_and_consume(producer: &str, consumer: &str) -> Vec<Vec<f32>> {
    let (programs, sites) = ([&*PRODUCER, &*CONSUMER], [Site::new(), Site::new()]);
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let flags =
        [format!("{producer} --set infrared.listen={address}"), format!("{consumer} --set infrared.dial={address}")];
    let start =
        |end: usize| Running(sites[end].command(programs[end], &flags[end]).stdout(Stdio::null()).spawn().unwrap());
    for (mut running, site) in [0, 1].map(start).into_iter().zip(&sites) {
        wait_until("a firmware ends", || running.0.try_wait().unwrap().is_some());
        assert!(running.0.wait().unwrap().success());
        assert_eq!(site.stats()["allocations_after_start"], 0);
    }
    read(&sites[1].path("out/mask"))
}

fn grown(pictures: &[Vec<f32>]) -> Vec<Vec<f32>> {
    let mark = |(before, now): (&f32, &f32)| if now - before >= 20.0 { 255.0 } else { 0.0 };
    let masks: Vec<Vec<_>> = pictures.windows(2).map(|pair| pair[0].iter().zip(&pair[1]).map(mark).collect()).collect();
    assert!(masks.iter().all(|mask| mask.contains(&0.0) && mask.contains(&255.0)));
    masks
}

fn part(picture: &[f32], stride: usize, [x, y, width, height]: [usize; 4]) -> Vec<f32> {
    picture.chunks(stride).skip(y).take(height).flat_map(|row| &row[x..x + width]).copied().collect()
}

#[test]
fn the_consumer_marks_what_has_grown() {
    let site = Site::new();
    let pictures = write_pictures(&site, 255, |number, x, y| (x * x + 7 * y + number * x * y) % 256);
    assert!(produce_and_consume(&format!("--input {}", site.path("in").display()), "") == grown(&pictures));

    let masks = produce_and_consume("--frames 3", "");
    assert!(masks.len() == 2 && masks.iter().all(|mask| mask.contains(&255.0)), "the demo's storm stands still");
}

#[test]
fn the_hurricane_equals_a_direct_computation() {
    let Some(data) = std::env::var_os("LENSLET_DATA") else { return eprintln!("skipped: LENSLET_DATA is not set") };
    let input = fs::canonicalize(Path::new(&data).join("satellite/goes_irma_ir")).unwrap().join("ir_*.png");
    let (flags, expected) = (format!("--input {}", input.display()), grown(&read(&input)));
    assert!(expected.len() == 23 && produce_and_consume(&flags, "") == expected);

    // The pictures' own lines for 70° W, 60° W, 30° N and 20° N are in columns 401 and 540, and rows 145 and 299.
    let expected: Vec<_> = expected.iter().map(|mask| part(mask, 720, [401, 145, 140, 155])).collect();
    assert!(produce_and_consume(&flags, "--set infrared.degrees=[[-70,20],[-60,30]]") == expected);
}

#[test]
fn bands_keep_their_numbers_places_and_dates() {
    let site = Site::new();
    let level = |number, x, y| if (x, y) == (12, 11) { 9 } else { 1000 * number + 60 * y + 2 * x + 10 };
    let pictures = write_pictures(&site, 65535, level);
    let flags = "--input counts=in --input floats=in/0.pgm --start 2017-09-07T00:00Z";
    site.run(&RASTERS, flags);
    assert_eq!(site.stats()["allocations_after_start"], 0);

    let kelvin = |level: f32| if level == 9.0 { f32::NAN } else { 0.5 * level + 100.0 };
    let island = |number: usize| Vec::from_iter(part(&pictures[number], 40, [10, 10, 10, 10]).into_iter().map(kelvin));
    assert_eq!(format!("{:?}", read(&site.path("out/kelvins"))), format!("{:?}", [1, 2, 4].map(island)));
    assert!(read(&site.path("out/pasts")) == pictures[..3] && site.path("out/pasts/000002.png").exists());
    assert!(read(&site.path("out/backs")) == pictures);
    let mirror = pictures[0].chunks(40).flat_map(|row| row.iter().rev());
    assert!(
        read(&site.path("out/mirrors"))
            == [Vec::from_iter(mirror.map(|level| (level / 2.0 - 100.0).clamp(0.0, 255.0)))]
    );

    site.write("deep.pfm", b"Pf 1 1 1.0\n\x40\x20\0\0");
    for (flags, words) in [
        ("--input counts=deep.pfm --frames 1", "it holds 2.5, which `rasters_u16` cannot; use `rasters_f32`"),
        ("--set utm.projection=utm", "utm 19N"),
        ("--start yesterday", "--start cannot be"),
    ] {
        let (code, message) = site.attempt(&RASTERS, flags);
        assert!(code == Some(2) && message.contains(words), "{flags}: {message}");
    }
}
