//! The byte before each envelope and notice. Their fields are known by order alone, so a change needs a new version.
//!
//! It is apart from the link's version, which subscribers and recordings depend on too.

use lenslet_core::Error;
use lenslet_settings::Newer;

pub(super) const VERSION: u8 = 1;

/// What follows the version.
pub(super) fn strip(bytes: &[u8]) -> Result<&[u8], Error> {
    let (&version, rest) = bytes.split_first().unwrap_or((&VERSION, &[]));
    Newer::check(version, VERSION).map(|()| rest).map_err(Error::failed)
}

#[cfg(test)]
mod tests {
    use std::{fs, path::Path};

    use lenslet_core::Waybill;

    use super::{
        super::{
            bulletin::Notice,
            envelope::{Content, Envelope},
        },
        VERSION,
    };

    /// A line of hexadecimal bytes for each message.
    fn samples(name: &str) -> Vec<Vec<u8>> {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/compat/v1/written");
        let bytes = |line: &str| line.split(' ').map(|byte| u8::from_str_radix(byte, 16).unwrap()).collect();
        fs::read_to_string(folder.join(name)).unwrap().lines().map(bytes).collect()
    }

    fn raised(message: &[u8]) -> Vec<u8> {
        vec![message[0].max(VERSION) + 1, 0xff]
    }

    #[test]
    fn envelopes_of_the_first_release_are_read_and_written_alike() {
        let samples = samples("envelopes.hex");
        assert_eq!(samples.len(), 3);
        for (sample, content) in samples.iter().zip([Content::Payload, Content::NoResult, Content::Echo]) {
            let ((envelope, rest), mut waybill) = (Envelope::read(sample).unwrap(), Waybill::default());
            assert_eq!((envelope.content, envelope.life, envelope.sequence, rest), (content, 7, 300, &[][..]));
            envelope.fill(&mut waybill);
            let Waybill { busy_us, source, elsewhere, commands, ref knobs, .. } = waybill;
            assert_eq!((busy_us, source, elsewhere, commands, &knobs[..]), (20, 2, true, 5, &[0.5][..]));
            let mut written = Vec::new();
            Envelope::new(content, (7, 300), &waybill).write(&mut written).unwrap();
            assert_eq!(written, *sample);
            assert!(Envelope::read(&raised(sample)).unwrap_err().to_string().contains("version 2, newer"));
        }
    }

    #[test]
    fn notices_of_the_first_release_are_read_and_written_alike() {
        let expected = [
            "Start { life: 7, has_limit: true }",
            r#"Pace("a", true)"#,
            r#"Orders("a", [5])"#,
            r#"Unwanted("a")"#,
            concat!(
                r#"Figures(2, Figures { is_final: true, allocations: 3, operators: [Operator { name: "a", "#,
                r#"function: "b", counts: [4, 5, 6], times: [[0.5, 0.0, 0.0, 0.0, 0.0], [0.0, 0.0, 0.0, 0.0, 0.0], "#,
                r#"[0.0, 0.0, 0.0, 0.0, 2.0]] }], drops: [("a", "b", "full", 9)] })"#
            ),
        ];
        let samples = samples("notices.hex");
        assert_eq!(samples.len(), expected.len());
        for (sample, expected) in samples.iter().zip(expected) {
            let (origin, notice) = Notice::read(sample).unwrap().unwrap();
            assert_eq!((&*origin, &*format!("{notice:?}")), ("pole", expected));
            assert_eq!(notice.message(&origin).as_ref(), Some(sample));
            assert!(Notice::read(&raised(sample)).unwrap_err().to_string().contains("version 2, newer"));
        }
    }
}
