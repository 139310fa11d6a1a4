//! One kind of record on disk: today's pair of files, which grow across restarts and are put away when the day ends.
//!
//! The JSON Lines file is the original. The CSV file is made again from it whenever a power cut has left them unequal.

use std::{
    collections::VecDeque,
    fs::{self, File},
    io::{self, BufRead, BufReader},
    marker::PhantomData,
    path::{Path, PathBuf},
};

use jiff::{Span, civil::Date};
use lenslet_core::Error;
use serde_json::Value;

use super::{
    csv, newer,
    rows::{Row, VERSION},
};
use crate::write::disk::{Appender, unwritable};

/// Records wait in memory while the disk is full or gone, up to this much of each kind.
pub(super) const MAX_WAITING_BYTES: usize = 1 << 20;
const EXTENSIONS: [&str; 2] = ["jsonl", "csv"];

/// Where a record's files are.
#[derive(Clone)]
pub(super) struct Place {
    folder: PathBuf,
    /// With a `*` for the kind.
    name: String,
    keep_days: usize,
}

impl Place {
    pub(super) fn new(pattern: &Path, keep_days: usize) -> Option<Self> {
        let name = pattern.file_name()?.to_str().filter(|name| name.contains('*'))?;
        Some(Self { folder: pattern.parent()?.into(), name: name.into(), keep_days })
    }

    /// The JSON Lines file of a `kind`, and its CSV file.
    pub(super) fn paths(&self, kind: &str, suffix: &str) -> [PathBuf; 2] {
        EXTENSIONS.map(|extension| self.folder.join(format!("{}{suffix}.{extension}", self.name.replace('*', kind))))
    }

    /// The names for files that are put away under `label`, in the order of their use.
    fn numbered(&self, kind: &str, label: &str) -> impl Iterator<Item = [PathBuf; 2]> {
        let suffix = move |number: u64| if number == 1 { format!(".{label}") } else { format!(".{label}.{number}") };
        (1..).map(move |number| self.paths(kind, &suffix(number)))
    }

    /// Renames the files of these `extensions` after `label`, and never over another.
    pub(super) fn put_away(&self, kind: &str, label: &str, extensions: &[&str]) -> Result<(), Error> {
        let is_free = |paths: &[PathBuf; 2]| paths.iter().all(|path| path.symlink_metadata().is_err());
        let free = self.numbered(kind, label).find(is_free).unwrap_or_default();
        for ((from, to), extension) in self.paths(kind, "").iter().zip(&free).zip(EXTENSIONS) {
            match extensions.contains(&extension).then(|| fs::rename(from, to)) {
                Some(Err(error)) if error.kind() != io::ErrorKind::NotFound => return Err(unwritable(to, &error)),
                _ => {}
            }
        }
        Ok(())
    }

    /// Deletes the files of just the day that has become too old, and of the month before it. A clock that leaps years
    /// ahead then deletes nothing. A later release's files stay.
    fn delete_old(&self, kind: &str, today: Date) {
        let ages = (self.keep_days + 1..self.keep_days + 32).filter(|_| self.keep_days > 0);
        for day in ages.filter_map(|days| today.checked_sub(Span::new().days(days as i64)).ok()) {
            let label = day.to_string();
            let own = self.numbered(kind, &label).take(9).filter(|[json, _]| newer::find(json).is_none());
            own.flatten().for_each(|path| drop(fs::remove_file(path)));
        }
    }
}

/// Rows that are written together, as JSON and as CSV. A text that is on disk is emptied.
struct Batch {
    day: Date,
    texts: [String; 2],
    /// The lengths to cut the files to first.
    replaces: Option<[u64; 2]>,
}

pub(super) struct Journal<R> {
    place: Place,
    /// `None` after a failure, so that they are opened afresh.
    files: Option<[Appender; 2]>,
    /// Of the rows in them.
    day: Option<Date>,
    /// Where the rows begin that had the last time when the files were opened.
    last_rows: [u64; 2],
    waiting: VecDeque<Batch>,
    /// The rows that could not wait.
    pub(super) lost: usize,
    row: PhantomData<fn(R)>,
}

impl<R: Row> Journal<R> {
    /// Mends today's files, and shows `visit` each row that they hold.
    pub(super) fn open(place: &Place, mut visit: impl FnMut(R)) -> Result<Self, Error> {
        let (place, waiting) = (place.clone(), VecDeque::new());
        let mut journal = Self { place, files: None, day: None, last_rows: [0; 2], waiting, lost: 0, row: PhantomData };
        let [json, table] = journal.place.paths(R::KIND, "");
        let mut lengths = [Appender::resume(&json)?.length(), Appender::resume(&table)?.length()];
        let (mut ends, mut last, mut strange) = ([0, csv::heading(R::COLUMNS).len() as u64], None, 0);
        read(&json, |bytes, row: Option<(R, String)>| {
            let starts = ends;
            ends[0] += bytes;
            let Some((row, line)) = row else {
                strange += 1;
                return Ok(());
            };
            if last.replace(row.time()) != Some(row.time()) {
                journal.last_rows = starts;
            }
            ends[1] += line.len() as u64;
            visit(row);
            Ok(())
        })?;
        journal.day = last.map(|time| time.day());

        if last.is_none() && strange > 0 {
            log::warn!("{} is no record of version {VERSION}, so it is set aside", json.display());
            journal.put_away("other", &EXTENSIONS)?;
            lengths = [0; 2];
        } else if strange > 0 {
            log::warn!("{} has {strange} damaged lines, which are left as they are", json.display());
        }
        if lengths[1] > ends[1] {
            log::warn!("{} holds more than {}, so it is set aside and made again", table.display(), json.display());
            journal.put_away("other", &["csv"])?;
            lengths[1] = 0;
        }
        if last.is_some() && lengths[1] < ends[1] {
            let mut file = Appender::create(&table)?;
            file.append_reserved(csv::heading(R::COLUMNS).as_bytes())?;
            read(&json, |_, row: Option<(R, _)>| {
                row.map_or(Ok(()), |(_, line)| file.append_reserved(line.as_bytes()))
            })?;
        }
        journal.files()?;
        Ok(journal)
    }

    /// A file of a `day` that has been put away, unless its rows can be read and none `is_wanted`.
    pub(super) fn file_of(&self, day: Date, is_wanted: impl Fn(&R) -> bool) -> Option<PathBuf> {
        let may_hold = |json: &Path| {
            let mut holds = false;
            let outcome = read(json, |_, row: Option<(R, _)>| {
                holds |= row.is_none_or(|(row, _)| is_wanted(&row));
                Ok(())
            });
            holds || outcome.is_err()
        };
        let label = day.to_string();
        let mut pairs = self.place.numbered(R::KIND, &label).take_while(|paths| paths.iter().any(|path| path.exists()));
        pairs.find(|[json, _]| may_hold(json))?.into_iter().find(|path| path.exists())
    }

    /// Today's CSV file.
    pub(super) fn table(&self) -> PathBuf {
        let [_, table] = self.place.paths(R::KIND, "");
        table
    }

    /// Adds rows of one day, at the next flush.
    pub(super) fn append(&mut self, rows: &[R]) {
        self.queue(rows, None);
    }

    /// Likewise, in place of the rows that had the last time when the files were opened.
    pub(super) fn replace_last(&mut self, rows: &[R]) {
        self.queue(rows, Some(self.last_rows));
    }

    fn queue(&mut self, rows: &[R], replaces: Option<[u64; 2]>) {
        let mut texts = [String::new(), String::new()];
        for json in rows.iter().filter_map(|row| serde_json::to_string(row).ok()) {
            // By way of the text, so that the line is the same as one that is made again from it.
            texts[1] += &csv::line(&serde_json::from_str(&json).unwrap_or_default(), R::COLUMNS);
            texts[0] += &(json + "\n");
        }
        match rows.first().filter(|_| self.waiting_bytes() < MAX_WAITING_BYTES) {
            Some(first) => self.waiting.push_back(Batch { day: first.time().day(), texts, replaces }),
            None => self.lost += rows.len(),
        }
    }

    fn waiting_bytes(&self) -> usize {
        self.waiting.iter().flat_map(|batch| &batch.texts).map(String::capacity).sum()
    }

    /// Puts the files away at the next flush, unless they are of this `day`.
    pub(super) fn begin_day(&mut self, day: Date) {
        if self.waiting.back().map(|batch| batch.day).or(self.day).is_some_and(|last| last != day) {
            self.waiting.push_back(Batch { day, texts: Default::default(), replaces: None });
        }
    }

    /// Puts the files away at the next flush, whatever their day.
    pub(super) fn begin_again(&mut self) {
        self.begin_day(Date::MIN);
    }

    /// Whether the next flush puts files away.
    pub(super) fn will_put_away(&self) -> bool {
        let mut day = self.day;
        self.waiting.iter().any(|batch| *day.get_or_insert(batch.day) != batch.day)
    }

    /// Writes what waits, or as much as can be, and tells whether there was any. The `last` may use the disk's reserve.
    pub(super) fn flush(&mut self, is_last: bool) -> Result<bool, Error> {
        let has_any = !self.waiting.is_empty();
        while let Some(mut batch) = self.waiting.pop_front() {
            if let Err(error) = self.write(&mut batch, is_last) {
                self.waiting.push_front(batch);
                self.files = None;
                return Err(error);
            }
        }
        Ok(has_any)
    }

    fn write(&mut self, batch: &mut Batch, is_last: bool) -> Result<(), Error> {
        if let Some(day) = self.day.filter(|&day| day != batch.day) {
            self.sync()?;
            self.put_away(&day.to_string(), &EXTENSIONS)?;
            (self.day, batch.replaces) = (None, None);
            self.place.delete_old(R::KIND, batch.day);
        }
        // Whoever collects the files may have moved them away.
        if self.files.as_ref().is_some_and(|files| !files.iter().all(Appender::is_in_place)) {
            (self.files, batch.replaces) = (None, None);
        }
        self.day = self.day.or((!batch.texts[0].is_empty()).then_some(batch.day));
        for (index, file) in self.files()?.iter_mut().enumerate() {
            let text = &mut batch.texts[index];
            if !text.is_empty() {
                batch.replaces.map_or(Ok(()), |lengths| file.shorten(lengths[index]))?;
                if is_last { file.append_reserved(text.as_bytes()) } else { file.append(text.as_bytes()) }?;
                text.clear();
            }
        }
        Ok(())
    }

    /// Waits until what has been written would survive a power cut.
    pub(super) fn sync(&self) -> Result<(), Error> {
        self.files.iter().flatten().try_for_each(Appender::sync)
    }

    fn files(&mut self) -> Result<&mut [Appender; 2], Error> {
        let files = match self.files.take() {
            Some(files) => files,
            None => {
                let [json, table] = self.place.paths(R::KIND, "");
                let mut table = Appender::resume(&table)?;
                if table.length() == 0 {
                    table.append_reserved(csv::heading(R::COLUMNS).as_bytes())?;
                }
                [Appender::resume(&json)?, table]
            }
        };
        Ok(self.files.insert(files))
    }

    fn put_away(&mut self, label: &str, extensions: &[&str]) -> Result<(), Error> {
        self.files = None;
        self.place.put_away(R::KIND, label, extensions)
    }
}

/// Shows `visit` the length of each line of a JSON Lines file, and its row and CSV line if it is sound.
fn read<R: Row>(
    path: &Path,
    mut visit: impl FnMut(u64, Option<(R, String)>) -> Result<(), Error>,
) -> Result<(), Error> {
    let unreadable = |error| Error::input(format!("cannot read {}: {error}; give another `--out`", path.display()));
    for line in BufReader::new(File::open(path).map_err(unreadable)?).split(b'\n') {
        let line = line.map_err(unreadable)?;
        let record = serde_json::from_slice::<Value>(&line).ok().filter(|record| record["version"] == VERSION);
        let row = record.and_then(|record| Some((R::deserialize(&record).ok()?, csv::line(&record, R::COLUMNS))));
        visit(line.len() as u64 + 1, row)?;
    }
    Ok(())
}
