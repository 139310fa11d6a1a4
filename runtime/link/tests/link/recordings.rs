//! Streams in files.

use lenslet_link::{Ending, RecordingReader, RecordingWriter};

use super::*;

/// A recording, and each event in it with the size at which it is whole.
fn recording(sizes: &[Option<usize>]) -> (Vec<u8>, Vec<(usize, Got)>) {
    let mut writer = RecordingWriter::new(Vec::new(), "frames", Description::of("Frame")).unwrap();
    let mut events = Vec::new();
    for (number, size) in (0..).step_by(3).zip(sizes) {
        let bytes = size.map(|size| payload(number, size));
        writer.write(header(number), bytes.as_deref()).unwrap();
        let end = writer.written_bytes() as usize;
        events.extend((number > 0).then(|| (end, Got::Gap(Gap { tuples: 2, sequences: number - 2..number }))));
        events.push((end, Got::Tuple(number, bytes)));
        writer.gap(if number / 3 + 1 < sizes.len() as u64 { 2 } else { 0 });
    }
    (writer.finish().unwrap(), events)
}

fn replay(file: &[u8]) -> Option<(Vec<Got>, Ending)> {
    let mut reader = RecordingReader::new(file).ok()?;
    assert_eq!((reader.name(), reader.description()), ("frames", &Description::of("Frame")));
    let events = std::iter::from_fn(|| Got::of(reader.read().unwrap()).filter(|got| *got != Got::End)).collect();
    assert_eq!(reader.read().unwrap(), Event::End);
    Some((events, reader.ending().unwrap()))
}

fn whole_by(events: &[(usize, Got)], size: usize) -> impl Iterator<Item = &Got> {
    events.iter().filter(move |(end, _)| *end <= size).map(|(_, got)| got)
}

#[test]
fn a_recording_replays_its_tuples_and_gaps() {
    let (file, events) = recording(&[Some(5), None, Some(0), Some(1 << 20), Some((2 << 20) + 1)]);
    let (read, ending) = replay(&file).unwrap();
    assert!(read.iter().eq(whole_by(&events, file.len())) && ending == Ending::Clean);
    let (read, ending) = replay(&file[..file.len() - 500_000]).unwrap();
    assert!(read.iter().eq(whole_by(&events, 2 << 20)) && ending == Ending::Cut);
}

#[test]
fn a_cut_anywhere_leaves_the_whole_tuples_with_or_without_zeros_after() {
    let (file, events) = recording(&[Some(40), None, Some(0), Some(300)]);
    for (cut, zeros) in (0..file.len()).flat_map(|cut| [(cut, 0), (cut, 4096)]) {
        let torn = [&file[..cut], &vec![0; zeros]].concat();
        // A zero may happen to be the right byte.
        let intact = torn.iter().zip(&file).take_while(|(torn, whole)| torn == whole).count();
        match replay(&torn) {
            Some((read, ending)) => {
                assert!(read.iter().eq(whole_by(&events, intact)), "{cut}");
                assert_eq!(ending, if intact == file.len() { Ending::Clean } else { Ending::Cut }, "{cut}");
            }
            None => assert!(cut < 40, "{cut}"),
        }
    }
}

#[test]
fn a_flipped_bit_never_gives_a_wrong_tuple() {
    let (file, events) = recording(&[Some(40), None, Some(100)]);
    for bit in 0..8 * file.len() {
        let mut damaged = file.clone();
        damaged[bit / 8] ^= 1 << (bit % 8);
        if let Some((read, ending)) = replay(&damaged) {
            assert!(read.iter().eq(whole_by(&events, bit / 8)) && ending != Ending::Clean, "{bit}");
        }
    }
    let mut damaged = file.clone();
    damaged[events[0].0 - 10] ^= 1;
    assert_eq!(replay(&damaged), Some((Vec::new(), Ending::Damaged)));
}

#[test]
fn other_files_and_versions_are_named() {
    for (file, expected) in
        [(&b"\x89PNG\r\n\x1a\n\0\0\0"[..], "not a Lenslet recording"), (b"LNSLTREC\x07\0", "version 7")]
    {
        let error = RecordingReader::new(file).err().unwrap();
        assert!(error.is_bad_input() && error.to_string().contains(expected), "{error}");
    }
}
