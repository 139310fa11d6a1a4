//! Any bytes, for the reader of sealed records.

use std::sync::{Arc, LazyLock};

use snow::StatelessTransportState;

use super::{RECORD_BYTES, TAG_BYTES, reader::Sealed};
use crate::{Key, fuzz::kit::Parser, greeting::Greeting};

pub(crate) const SEALED: Parser = ("lines/sealed", sealed, || vec![b"\x05\x02seven\xffeight".into()]);

/// The dialler's and the listener's.
static CIPHERS: LazyLock<[Arc<StatelessTransportState>; 2]> = LazyLock::new(|| {
    let [mut dialler, mut listener] = [true, false].map(|dials| Greeting::new(Some(&Key([7; 32])), dials).unwrap());
    listener.feed(&dialler.output).unwrap();
    dialler.feed(&listener.output).unwrap();
    [dialler, listener].map(|greeting| Arc::new(greeting.finish().unwrap().unwrap()))
});

/// The first two bytes size the reads and the records. The rest comes sealed, and then once more as it is.
fn sealed(bytes: &[u8]) -> bool {
    let Some((sizes, text)) = bytes.split_first_chunk::<2>() else { return false };
    let ([read_bytes, record_bytes], mut stream) = (sizes.map(|size| usize::from(size) + 1), Vec::new());
    let text = &text[..text.len().min(4 * record_bytes)];
    for (nonce, record) in (0..).zip(text.chunks(record_bytes)) {
        let mut sealed = vec![0; record.len() + TAG_BYTES];
        CIPHERS[0].write_message(nonce, record, &mut sealed).unwrap();
        stream.extend([&(sealed.len() as u16).to_le_bytes()[..], &sealed].concat());
    }
    let (mut reader, mut staging, mut opened) = (Sealed::new(CIPHERS[1].clone()), vec![0; RECORD_BYTES], Vec::new());
    for piece in stream.chunks(read_bytes).chain(text.chunks(read_bytes)) {
        reader.space()[..piece.len()].copy_from_slice(piece);
        let Ok(length) = reader.open(piece.len(), &mut staging) else { break };
        opened.extend_from_slice(&staging[..length]);
    }
    assert_eq!(opened, text);
    true
}
