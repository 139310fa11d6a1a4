//! Subscribers that come, stall and vanish, and peers that are none.

use std::{thread, time::Duration};

use anyhow::Result;
use lenslet_link::{Key, Request};

use super::{Fault, babble};
use crate::soak::{relay::Relay, rig::Rig, subscriber::Subscriber};

pub(super) const FAULTS: &[Fault] = &[
    Fault { name: "subscribers come and go", inflict: visit, longest_s: 10 },
    Fault { name: "a subscriber stalls and vanishes", inflict: vanish, longest_s: 10 },
    Fault { name: "strangers come to the link", inflict: intrude, longest_s: 5 },
];

/// Each has a stream made for it.
fn visit(rig: &Rig<'_>, time: Duration) -> Result<()> {
    let join = |delay: u32| {
        let request =
            Request { rate_hz: Some(0.5 + f64::from(time.subsec_millis()) / 1e3), delay, ..Request::default() };
        Subscriber::join(&rig.firmware.link, &rig.key, Some(request))
    };
    [join(0)?, join(3)?].iter_mut().try_for_each(|subscriber| subscriber.read_for(time / 2).map(drop))
}

fn vanish(rig: &Rig<'_>, time: Duration) -> Result<()> {
    let relay = Relay::to(rig.firmware.link.clone())?;
    let mut subscriber = Subscriber::join(&format!("127.0.0.1:{}", relay.port), &rig.key, None)?;
    subscriber.next()?;
    relay.hold();
    thread::sleep(time);
    // The way goes first, so the firmware hears no goodbye.
    drop(relay);
    Ok(())
}

fn intrude(rig: &Rig<'_>, time: Duration) -> Result<()> {
    let _open = babble(&rig.firmware.link, time)?;
    let _wrong_key = Subscriber::join(&rig.firmware.link, &Key::generate()?, None)?;
    thread::sleep(time);
    Ok(())
}
