//! Includes, resolved on the TOML itself, so that the later stages see one table of operators.
//!
//! A name means what it means in the file that wrote it: a prefix is applied before the bindings and overrides.

use lenslet_settings::{Mistake, describe, suggest};
use toml::{
    Spanned,
    de::{DeString, DeTable, DeValue},
};

use super::{
    files::Files,
    outputs,
    parse::{self, Item, Word, check_keys, word},
    routes,
};

const INCLUDE: &str = "include";
const OPERATORS: &str = "operators";
const RANGE: [&str; 3] = ["value", "min", "max"];

/// One `[[include]]`.
pub(super) struct Include<'t, 'a> {
    pub(super) file: Word<'t>,
    /// Empty, or with its `_`.
    prefix: String,
    /// A name in the file, and the stream that is read in its place.
    inputs: Vec<(Word<'t>, Word<'t>)>,
    without: Vec<Word<'t>>,
    set: Option<&'t DeTable<'a>>,
    /// For each of its operators that names none.
    node: Option<&'t Item<'a>>,
}

pub(super) fn list<'t, 'a>(config: &'t DeTable<'a>) -> Result<Vec<Include<'t, 'a>>, Mistake> {
    config.get(INCLUDE).map_or(&[][..], parse::list).iter().map(Include::parse).collect()
}

/// The file `index`, with the operators of its includes among its own, in the order in which they are written.
pub(super) fn flatten(files: &Files, index: usize) -> Result<DeTable<'_>, Mistake> {
    let mut config = files.parse(index)?;
    if !config.contains_key("version") {
        return Err(Mistake::new(files.beginning(index), "the config has no version", "begin it with `version = 1`"));
    }
    let mut all = Vec::new();
    for include in list(&config)? {
        let mut included = flatten(files, files.named_at(&include.file.span()))?;
        parse::operators(&included)?;
        if let Some(DeValue::Table(operators)) = included.remove(OPERATORS).map(Spanned::into_inner) {
            all.extend(include.apply(operators)?.into_iter().map(|(name, keys)| (include.file.span(), name, keys)));
        }
    }
    let Some(span) = config.remove(INCLUDE).map(|includes| includes.span()) else { return Ok(config) };
    match config.get(OPERATORS).map(Spanned::get_ref) {
        Some(DeValue::Table(own)) => all.extend(own.clone().into_iter().map(|(name, keys)| (name.span(), name, keys))),
        Some(_) => return Ok(config),
        None => {}
    }

    all.sort_by_key(|(written, ..)| written.start);
    for (place, (written, name, _)) in all.iter().enumerate() {
        if let Some((earlier, ..)) = all[..place].iter().find(|(_, other, _)| other.get_ref() == name.get_ref()) {
            let (name, earlier) = (name.get_ref(), files.place(earlier));
            let cause = format!("there is already an operator `{name}`, from {earlier}");
            let remedy =
                format!("give each include its own `prefix`, or change it with `set.{name}.KEY` in its include");
            return Err(Mistake::new(written.clone(), cause, remedy));
        }
    }
    let operators = DeValue::Table(all.into_iter().map(|(_, name, keys)| (name, keys)).collect());
    config.insert(Spanned::new(span.clone(), OPERATORS.into()), Spanned::new(span, operators));
    Ok(config)
}

impl<'t, 'a> Include<'t, 'a> {
    fn parse(item: &'t Item<'a>) -> Result<Self, Mistake> {
        const FORM: &str = "write `[[include]]`, and `file = \"NAME.toml\"` below it";
        let keys = table(item, "an include", FORM)?;
        let file = keys.get("file").ok_or_else(|| Mistake::new(item.span(), "this include names no file", FORM));
        check_keys(keys, "an include", &["file", "prefix", "node", "inputs", "set", "without"])?;
        let inputs = keys.get("inputs").map(|inputs| table(inputs, "`inputs`", "write `inputs.NAME = \"STREAM\"`"));
        let inputs = inputs.transpose()?.into_iter().flatten();
        let without = keys.get("without").map_or(&[][..], parse::list).iter();
        Ok(Self {
            file: parse::text(file?, "a file")?,
            prefix: keys.get("prefix").map_or(Ok(String::new()), prefix)?,
            inputs: inputs
                .map(|(name, stream)| Ok((word(name), parse::text(stream, "a stream")?)))
                .collect::<Result<_, _>>()?,
            node: keys.get("node"),
            without: without.map(|name| parse::text(name, "an operator")).collect::<Result<_, _>>()?,
            set: keys.get("set").map(|set| table(set, "`set`", "write `set.OPERATOR.KEY = VALUE`")).transpose()?,
        })
    }

    /// The file's `operators`, as the including file sees them.
    fn apply(&self, mut operators: DeTable<'a>) -> Result<DeTable<'a>, Mistake> {
        let defined: Vec<String> = operators.keys().map(|name| name.get_ref().to_string()).collect();
        let mut mentioned = defined.clone();
        for keys in operators.iter_mut().filter_map(|(_, keys)| as_table(keys)) {
            for reference in references(keys) {
                mentioned.extend(self.redirect(reference));
            }
            outputs::add_prefix(keys, &self.prefix);
            let only_routes = keys.get("use").and_then(|name| name.get_ref().as_str()).is_some_and(routes::is_router);
            if let Some(node) = self.node.filter(|_| !keys.contains_key("node") && !only_routes) {
                keys.insert(Spanned::new(node.span(), "node".into()), node.clone());
            }
        }
        mentioned.sort();
        mentioned.dedup();
        self.inputs.iter().try_for_each(|(name, _)| self.check_name(name, &mentioned))?;
        self.without.iter().try_for_each(|name| self.check_name(name, &defined))?;

        let gone: Vec<_> = self.inputs.iter().map(|(name, _)| name).chain(&self.without).map(Word::get_ref).collect();
        for (name, changes) in self.set.into_iter().flatten() {
            self.check_name(&word(name), &defined)?;
            if gone.contains(&&&**name.get_ref()) {
                let cause = format!("`{}` is replaced or left out, so it has nothing to set", name.get_ref());
                return Err(Mistake::new(name.span(), cause, "remove this, or its entry in `inputs` or `without`"));
            }
            let changes = table(changes, "an operator's changes", "write `set.OPERATOR.KEY = VALUE`")?;
            if let Some(keys) = operators.get_mut(&**name.get_ref()).and_then(as_table) {
                merge(keys, changes);
            }
        }
        let kept = operators.into_iter().filter(|(name, _)| !gone.contains(&&&**name.get_ref()));
        let renamed = |name: Spanned<DeString<'_>>| Spanned::new(name.span(), format!("{}{name}", self.prefix).into());
        Ok(kept.map(|(name, keys)| (renamed(name), keys)).collect())
    }

    /// Rewrites `OPERATOR` or `OPERATOR.PART`, and returns the operator's name as it was.
    fn redirect(&self, reference: &mut Item<'a>) -> Option<String> {
        let written = reference.get_ref().as_str()?.to_owned();
        let (name, part) = written.split_at(written.find('.').unwrap_or(written.len()));
        let (span, target) = match self.inputs.iter().find(|(input, _)| *input.get_ref() == name) {
            Some((_, stream)) => (stream.span(), format!("{}{part}", stream.get_ref())),
            None => (reference.span(), format!("{}{written}", self.prefix)),
        };
        *reference = Spanned::new(span, DeValue::String(target.into()));
        Some(name.into())
    }

    fn check_name(&self, name: &Word<'_>, known: &[String]) -> Result<(), Mistake> {
        if known.iter().any(|known| known == name.get_ref()) {
            return Ok(());
        }
        let cause = format!("{} has no operator `{}`", self.file.get_ref(), name.get_ref());
        Err(Mistake::new(name.span(), cause, suggest(name.get_ref(), known)))
    }
}

fn prefix(item: &Item<'_>) -> Result<String, Mistake> {
    let prefix = parse::text(item, "a prefix")?.into_inner();
    let is_plain = |letter: char| letter.is_ascii_lowercase() || letter.is_ascii_digit() || letter == '_';
    if !prefix.starts_with(|first: char| first.is_ascii_lowercase()) || !prefix.chars().all(is_plain) {
        let remedy = "start with a small letter, and go on with small letters, digits and `_`";
        return Err(Mistake::new(item.span(), format!("\"{prefix}\" cannot begin a name"), remedy));
    }
    Ok(format!("{}_", prefix.trim_end_matches('_')))
}

/// Every place where an operator's `keys` name another operator.
fn references<'t, 'a>(keys: &'t mut DeTable<'a>) -> Vec<&'t mut Item<'a>> {
    fn leaves<'t, 'a>(item: &'t mut Item<'a>) -> Vec<&'t mut Item<'a>> {
        if item.get_ref().is_str() {
            return vec![item];
        }
        match item.get_mut() {
            DeValue::Array(items) => items.iter_mut().flat_map(leaves).collect(),
            DeValue::Table(edge) => edge.iter_mut().flat_map(|(_, item)| leaves(item)).collect(),
            _ => Vec::new(),
        }
    }
    let naming = keys.iter_mut().filter_map(|(key, item)| match &**key.get_ref() {
        "from" => Some(item),
        "options" => as_table(item)?.get_mut("commands"),
        _ => None,
    });
    naming.flat_map(leaves).collect()
}

/// Tables merge key by key. A plain value counts as `{ value = .. }`, so a value and its range change apart.
fn merge<'a>(keys: &mut DeTable<'a>, changes: &DeTable<'a>) {
    let is_range = |item: &Item<'_>| RANGE.iter().any(|part| item.get_ref().get(part).is_some());
    let parts = |item: &Item<'a>| match item.get_ref() {
        DeValue::Table(parts) => parts.clone(),
        _ => DeTable::from_iter([(Spanned::new(item.span(), RANGE[0].into()), item.clone())]),
    };
    for (key, change) in changes {
        let merged = match keys.remove(&**key.get_ref()).filter(|_| key.get_ref() != "from") {
            Some(old)
                if is_range(&old) || is_range(change) || (old.get_ref().is_table() && change.get_ref().is_table()) =>
            {
                let mut merged = parts(&old);
                merge(&mut merged, &parts(change));
                Spanned::new(change.span(), DeValue::Table(merged))
            }
            _ => change.clone(),
        };
        keys.insert(key.clone(), merged);
    }
}

fn as_table<'t, 'a>(item: &'t mut Item<'a>) -> Option<&'t mut DeTable<'a>> {
    if let DeValue::Table(table) = item.get_mut() { Some(table) } else { None }
}

fn table<'t, 'a>(item: &'t Item<'a>, what: &str, remedy: &str) -> Result<&'t DeTable<'a>, Mistake> {
    let cause = || format!("{what} must be a table, not this {}", describe(item.get_ref()));
    item.get_ref().as_table().ok_or_else(|| Mistake::new(item.span(), cause(), remedy))
}
