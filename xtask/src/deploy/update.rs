//! One box's update, from the merging of its settings to the keeper's verdict; and the way back.

use std::{collections::BTreeMap, hash::BuildHasher, path::Path, time::Duration};

use anyhow::{Context, Result, anyhow, bail, ensure};
use lenslet::Error;
use lenslet_core::Blueprint;
use lenslet_keeper::protocol::{
    self, Content, DEPLOYED, ENVIRONMENT, FAILURES_BEFORE_RESTORING, FIRMWARE, Manifest, Rejection, Request, Running,
    SETTINGS, Status, Terms, Update, VERSION,
};
use lenslet_settings::Document;

use super::{
    client::Refused,
    host::{Host, Kind},
    install, nodes,
    rollout::{Builds, Flags, Job},
    settings::{Edits, Settings, shown},
    silence, status,
    wish::Wish,
};
use crate::console::terminal::{printable, size};

/// Beyond its trial: for watching and stopping the old firmware, and for starting the new.
const TRIAL_OVERHEAD: Duration = Duration::from_secs(180);
const LONGEST_RETURN: Duration = Duration::from_secs(60);
/// By then, a source that works has a rate.
const FIRST_RATE_S: u64 = 10;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Outcome {
    Updated,
    Unchanged,
}

/// The settings for a new slot.
struct Agreed {
    /// The texts of [`DEPLOYED`] and [`SETTINGS`]. They are the box's own where nothing in them changes.
    texts: [String; 2],
    settings: Settings,
    wiring: String,
}

pub(super) fn update(
    mut host: Host,
    Job { config, board, wish, .. }: &Job,
    flags: &Flags,
    builds: &mut Builds,
) -> Result<Outcome> {
    ensure!(
        !host.runs_from_ram(),
        "the box's data partition did not mount, so its next boot would lose an update; `dmesg` there says why. \
         Restart it, or else repair the partition or flash a new card"
    );
    let board = host.board(board.as_ref())?;
    builds.pipeline(config, Some(&board))?;
    install::refuse_package(&host, &wish.name)?;
    install::ensure_keeper(&mut host, flags.renew_keeper, || builds.keeper(&board))?;
    let firmware = builds
        .firmware(config, &board, &wish.name, || host.say(&format!("building {} for {}", wish.name, board.name)))?;

    host.redial()?;
    let mut keeper = host.keeper()?;
    let (before, replaces) = (keeper.status()?, keeper.ask::<Option<protocol::Settings>>(Request::Settings)?);
    ensure!(before.trial.is_none(), "another deploy is under way on this box; wait for its end");
    let Agreed { texts, settings, wiring } = agree(&host, wish, replaces.as_ref(), flags.edits())?;

    let made = [(FIRMWARE, &*firmware), (DEPLOYED, texts[0].as_bytes()), (SETTINGS, texts[1].as_bytes())];
    let sendable: BTreeMap<_, _> = wish.files.0.iter().map(|(path, bytes)| (&**path, &**bytes)).chain(made).collect();
    let mut files = wish.files.listed(&settings, before.current.as_ref());
    files.extend(made.map(|(path, bytes)| (path.into(), Content::of(bytes))));
    let id = format!("{:016x}", std::hash::RandomState::new().hash_one(&wish.name));
    let manifest = Manifest {
        version: VERSION,
        id,
        name: wish.name.clone(),
        wiring,
        waits_for_peers: nodes::has_no_source(wish),
        files,
    };

    let is_same = |old: &&Manifest| {
        let fixed = |manifest: &Manifest| {
            manifest.files.clone().into_iter().filter(|(path, _)| path != SETTINGS).collect::<Vec<_>>()
        };
        fixed(old) == fixed(&manifest) && replaces.as_ref().is_some_and(|old| old.actual == texts[1])
    };
    if let Some(old) = before.current.as_ref().filter(is_same) {
        // Firmware that fails after its trial must not spread, even if it is up at this moment.
        if let Some(failure) = &before.last_failure {
            bail!(
                "{} is unchanged, but has failed and has not run for a minute since: {}; see `lenslet logs`, and \
                 deploy a fix or use `lenslet rollback`",
                printable(&old.title()),
                printable(failure)
            );
        }
        drop(keeper);
        report(&host, &format!("{} is unchanged", old.title()), &before);
        return Ok(Outcome::Unchanged);
    }
    if before.current.as_ref().is_some_and(|old| old.files.get(ENVIRONMENT) != manifest.files.get(ENVIRONMENT)) {
        host.say("this changes the environment");
    }

    // Links that have changed are down until their other ends are updated too.
    let is_rewired = before.current.as_ref().is_none_or(|old| old.wiring != manifest.wiring);
    let excused = nodes::crossings(wish).into_iter().filter(|_| is_rewired).map(|link| link.name).collect();
    let terms = Terms { steady_s: flags.trial, min_rate: f64::from(flags.min_rate) / 100.0, excused };
    let update = Update { manifest: manifest.clone(), replaces, terms };
    let wanted: Vec<String> = keeper.ask(Request::Deploy(Box::new(update)))?;
    let upload: Option<Vec<_>> = wanted.iter().map(|path| sendable.get(path.as_str()).copied()).collect();
    let upload = upload.context("the box has lost a file that an earlier deploy sent; give the settings again")?;
    let bytes = upload.iter().map(|bytes| bytes.len() as u64).sum();
    host.say(&format!("sending {} ({})", manifest.title(), size(bytes)));
    keeper
        .upload(&upload)
        .map_err(|error| anyhow!("{error} during the upload, and the box is as it was; deploy again"))?;
    match keeper.answer::<()>() {
        Ok(()) => host.say(&format!("on trial for {} s; the box decides by itself", flags.trial)),
        Err(error) if error.is::<Refused>() => bail!("{error}; the box is as it was"),
        // The box may have all that it needs, and only its status can tell.
        Err(_) => {}
    }
    drop(keeper);
    await_verdict(&mut host, &manifest, flags)
}

pub(super) fn roll_back(mut host: Host) -> Result<()> {
    let settings = |host: &Host| {
        let on_box: Option<protocol::Settings> = host.keeper().ok()?.ask(Request::Settings).ok()?;
        Settings::as_written(&on_box?.actual)
    };
    let left = settings(&host);
    let manifest: Manifest = host.keeper()?.ask(Request::Rollback)?;
    if let Some(keys) = left.zip(settings(&host)).and_then(|(left, now)| left.differences(&now)) {
        host.say(&format!("this changes {keys}"));
    }
    let status =
        await_start(&mut host, &manifest.id).context("the box has gone back, but its firmware has not started")?;
    report(&host, &format!("is back on {}, with its settings", manifest.title()), &status);
    Ok(())
}

/// Firmware with no frames stays installed, since its camera may be plugged in later. That must not read as success.
fn report(host: &Host, news: &str, status: &Status) {
    host.say(&format!("{news}, and {}", status::health(status)));
    if let Some(silence) = silence::explain(host, status) {
        host.say(&format!("warning: it is installed, but gets {silence}"));
    }
}

fn agree(host: &Host, wish: &Wish, on_box: Option<&protocol::Settings>, edits: Edits) -> Result<Agreed, Error> {
    let old_texts = on_box.map_or(["", ""], |old| [&*old.deployed, &*old.actual]);
    let [deployed, actual] = old_texts.map(|text| {
        let document = Document::new(Path::new(SETTINGS), text);
        Settings::of_box(&document, &wish.blueprint).map_err(|mistake| document.error(&mistake))
    });
    if let (Err(error), false) = (&actual, edits == Edits::Overwrite) {
        let error = printable(&error.to_string());
        return Err(Error::input(format!("the box's {error}; --overwrite-edits replaces the file")));
    }
    let (deployed, actual) = (deployed.unwrap_or_default(), actual.ok());
    let wanted = wish.wanted(&deployed);
    let merged = wanted.merge(&deployed, actual.as_ref().unwrap_or(&deployed), edits);
    if !merged.conflicts.is_empty() {
        return Err(Error::input(format!(
            "settings were changed both on the box and here:\n  {}\nchoose with --keep-edits or --overwrite-edits",
            printable(&merged.conflicts.join("\n  "))
        )));
    }
    let unfit = |whose: &str, remedy: &str, cause: String| {
        Error::input(format!("{whose} does not fit this config: {}\n{remedy}", printable(&cause)))
    };
    let replace = "give new settings with --settings FILE, or none with --settings /dev/null";
    wish.configured(&wanted).map_err(|cause| unfit("a setting of the last deploy", replace, cause))?;
    let discard = "--overwrite-edits discards the box's edits";
    let configured = wish.configured(&merged.settings).map_err(|cause| unfit("an edit on the box", discard, cause))?;
    if let Some(key) = wish.needing_ffmpeg(&configured).filter(|_| !host.has_ffmpeg()) {
        return Err(Error::input(match host.kind {
            Kind::Image => {
                format!("`{key}` needs ffmpeg, which no image has; install the board's own Linux, and deploy to that")
            }
            _ => format!("`{key}` needs ffmpeg, which the box lacks; run `sudo apt-get install ffmpeg` there"),
        }));
    }
    if let Some(source) = wish.falling_to_demo(&configured, actual.as_ref().unwrap_or(&deployed)) {
        return Err(Error::input(format!(
            "`{source}` has a real input on the box, and would now read the demo; set `{source}.input` to that \
             input, or to \"demo:\" if that is meant"
        )));
    }
    merged.notes.iter().for_each(|note| host.say(note));
    let dropped =
        deployed.0.iter().filter(|(key, _)| !merged.settings.0.contains_key(*key) && !wanted.0.contains_key(*key));
    dropped.for_each(|(key, value)| host.say(&format!("`{key}` was {}, and is no longer set", shown(value))));
    let before = actual.as_ref().filter(|_| on_box.is_some());
    if let Some(keys) = before.and_then(|before| before.differences(&merged.settings)) {
        host.say(&format!("this changes {keys}"));
    }
    warn_of_inputs(host, wish, &configured);
    let text =
        |new: &Settings, old: Option<&Settings>, text: &str| if Some(new) == old { text.into() } else { new.to_file() };
    let texts = [text(&wanted, Some(&deployed), old_texts[0]), text(&merged.settings, actual.as_ref(), old_texts[1])];
    Ok(Agreed { texts, wiring: nodes::wiring(wish, &configured), settings: merged.settings })
}

/// These have frames, so no trial would notice them.
fn warn_of_inputs(host: &Host, wish: &Wish, configured: &Blueprint) {
    if let Some(source) = wish.reading_recording(configured) {
        host.say(&format!(
            "warning: `{source}` reads a recording, which the box will play and count again whenever it ends; for a \
             camera, give --input camera:"
        ));
    }
    // An image may have its camera named on its card.
    if let Some(source) = wish.reading_demo(configured).filter(|_| host.kind != Kind::Image) {
        host.say(&format!("`{source}` reads the demo; for a camera, give --input camera: or set `{source}.input`"));
    }
}

fn await_verdict(host: &mut Host, new: &Manifest, flags: &Flags) -> Result<Outcome> {
    let is_new = |slot: &Option<Manifest>| slot.as_ref().is_some_and(|slot| slot.id == new.id);
    let patience = Duration::from_secs(3 * u64::from(flags.trial)) + TRIAL_OVERHEAD;
    let decided = host.poll(patience, |keeper| Ok(Some(keeper.status()?).filter(|status| !is_new(&status.trial))));
    // This is not a box to skip: the next one must not be risked until its verdict is known.
    let unknown =
        |cause: String| anyhow!("{cause}; the box decides by itself, and `lenslet status` shows what it has done");
    let status =
        decided.map_err(|error| unknown(error.to_string()))?.ok_or_else(|| unknown("the trial goes on".into()))?;
    if is_new(&status.current) {
        report(host, &format!("{} is live", new.title()), &status);
        return Ok(Outcome::Updated);
    }
    let Some(Rejection { reason, log, .. }) = status.rejection.filter(|rejection| rejection.id == new.id) else {
        bail!("the update was cut short, and the box has not taken it; deploy again");
    };
    let now = match &status.current {
        None => "the box had no firmware before, and runs none".into(),
        Some(old) => match await_start(host, &old.id) {
            Ok(_) => format!("the box runs {} again", old.title()),
            Err(error) => format!("the box is back on {}, but {error}", old.title()),
        },
    };
    let hint =
        if reason.contains("frames a second") { "\nif fewer frames are intended, give --min-rate 0" } else { "" };
    let log: String = log.iter().map(|line| format!("\n  | {line}")).collect();
    bail!("{}", printable(&format!("{} was rolled back: {reason}; {now}{log}{hint}", new.title())))
}

/// Waits until the slot `id` runs and has reported on its sources.
fn await_start(host: &mut Host, id: &str) -> Result<Status> {
    let has_begun = |status: &Status| {
        status
            .running
            .as_ref()
            .is_some_and(|run| run.slot == id && (run.ready || status::may_wait(status)) && run.up_s >= 3)
    };
    let is_known = |status: &Status| {
        (has_begun(status) && status.running.as_ref().is_some_and(has_rates))
            || status.failures > FAILURES_BEFORE_RESTORING
    };
    let status = host.poll(LONGEST_RETURN, |keeper| Ok(Some(keeper.status()?).filter(is_known)))?;
    let status = status.context("it is not ready; `lenslet logs` may say why")?;
    ensure!(has_begun(&status), "it {}; `lenslet logs` says why", status::health(&status));
    Ok(status)
}

/// Whether a rate of 0 would mean that there are no frames, and not that they have yet to be counted.
fn has_rates(run: &Running) -> bool {
    run.up_s >= FIRST_RATE_S || run.sources.values().all(|source| source.per_second > 0.0)
}

#[cfg(test)]
mod tests {
    use lenslet_keeper::protocol::Source;

    use super::*;

    #[test]
    fn a_first_rate_is_waited_for_but_not_for_ever() {
        let is_known = |(up_s, per_second)| {
            let sources = [("camera".into(), Source { frames: 0, per_second })].into();
            has_rates(&Running {
                slot: String::new(),
                pid: 1,
                ready: true,
                up_s,
                console: None,
                sources,
                notes: Vec::new(),
            })
        };
        assert_eq!([(3, 0.0), (3, 30.0), (FIRST_RATE_S, 0.0)].map(is_known), [false, true, true]);
    }
}
