//! The structure of a config: its operators, and the keys that every operator has.

use std::{ops::Range, time::Duration};

use lenslet_core::{Policy, Setting, Value, ValueSpec};
use lenslet_settings::{Mistake, describe, setting, suggest};
use toml::{
    Spanned,
    de::{DeString, DeTable, DeValue},
};

pub(super) type Word<'a> = Spanned<&'a str>;
pub(super) type Item<'a> = Spanned<DeValue<'a>>;

/// The keys of every operator that this version reads.
pub(super) const STRUCTURE: [&str; 6] = ["use", "from", "node", "core", "replicas", "options"];
pub(super) const LIST_MAP: &str = "list_map";
pub(super) const LIST_MAP_HELP: &str = "Runs the function that `apply` names on each branch of a scatter";
const POLICIES: [&str; 3] = ["each", "sample", "latest"];

const CORE: ValueSpec = Value::whole("core", 0, [0, 1023], "").spec();
const REPLICAS: ValueSpec = Value::whole("replicas", 1, [1, 64], "").spec();
const CAPACITY: ValueSpec = Value::whole("capacity", 1, [1, 4096], "").spec();
const TOLERANCE: ValueSpec = Value::number("tolerance", 0.0, [0.0, 60_000.0], "").unit("ms").spec();

/// One table under `operators`.
pub(super) struct Written<'a> {
    pub(super) name: Word<'a>,
    /// At least one.
    pub(super) uses: Vec<Word<'a>>,
    pub(super) from: Vec<Input<'a>>,
    /// Of `from`, or of the name if there is none.
    pub(super) from_span: Range<usize>,
    pub(super) node: Option<Word<'a>>,
    pub(super) core: Option<Spanned<usize>>,
    pub(super) tolerance: Option<Duration>,
    pub(super) replicas: Option<Spanned<usize>>,
    pub(super) commands: Vec<Word<'a>>,
    /// Whether it was written as a `list_map`, whose `apply` is then in `uses`.
    pub(super) is_list_map: bool,
    /// All other keys.
    pub(super) values: Vec<(Word<'a>, &'a Item<'a>)>,
}

/// One entry of `from`.
pub(super) struct Input<'a> {
    /// `OPERATOR` or `OPERATOR.PORT`.
    pub(super) stream: Word<'a>,
    pub(super) policy: Policy,
}

pub(super) fn word<'a>(key: &'a Spanned<DeString<'a>>) -> Word<'a> {
    Spanned::new(key.span(), key.get_ref())
}

pub(super) fn operators<'a>(config: &'a DeTable<'a>) -> Result<Vec<Written<'a>>, Mistake> {
    let version = config.get("version");
    // `Document::parse` has judged its number.
    let version = version
        .filter(|version| !version.get_ref().is_table())
        .ok_or_else(|| Mistake::new(0..0, "the config has no version", "begin it with `version = 1`"))?;
    if let Some((key, _)) =
        config.iter().find(|(_, value)| value.get_ref().get("use").is_some_and(|name| !name.get_ref().is_table()))
    {
        let name = key.get_ref();
        let remedy = if name == "operators" {
            "give it a name: `[operators.NAME]`".into()
        } else {
            format!("write `[operators.{name}]`")
        };
        return Err(Mistake::new(key.span(), "an operator must be a table under `operators`", remedy));
    }
    check_keys(config, "a config", &["version", "include", "operators", "nodes"])?;
    let operators = config.get("operators").map(|operators| table(operators, "operators")).transpose()?;
    let operators = operators.filter(|operators| !operators.is_empty()).ok_or_else(|| {
        Mistake::new(version.span(), "the config has no operators", "add a table `[operators.NAME]` for each")
    })?;
    if let Some((name, _)) = operators.get_key_value("version") {
        return Err(Mistake::new(
            name.span(),
            "`version` holds the version of a settings file",
            "rename this operator",
        ));
    }
    operators.iter().map(|(name, keys)| operator(word(name), table(keys, name.get_ref())?)).collect()
}

fn operator<'a>(name: Word<'a>, keys: &'a DeTable<'a>) -> Result<Written<'a>, Mistake> {
    let from_span = keys.get("from").map_or(name.span(), Spanned::span);
    let mut written = Written {
        name,
        uses: vec![],
        from: vec![],
        from_span,
        node: None,
        core: None,
        tolerance: None,
        replicas: None,
        commands: vec![],
        is_list_map: false,
        values: vec![],
    };
    for (key, value) in keys {
        match &**key.get_ref() {
            "use" => {
                written.uses = list(value).iter().map(|name| text(name, "a function")).collect::<Result<_, _>>()?
            }
            "from" => written.from = list(value).iter().map(input).collect::<Result<_, _>>()?,
            "core" => written.core = Some(Spanned::new(value.span(), number(value, &CORE)? as usize)),
            "replicas" => written.replicas = Some(Spanned::new(value.span(), number(value, &REPLICAS)? as usize)),
            "options" => {
                let options = table(value, "options")?;
                check_keys(options, "`options`", &[TOLERANCE.name, "commands"])?;
                let commands = options.get("commands").map_or(&[][..], list);
                written.commands = commands.iter().map(|name| text(name, "a value")).collect::<Result<_, _>>()?;
                let milliseconds = options.get(TOLERANCE.name).map(|value| number(value, &TOLERANCE)).transpose()?;
                written.tolerance = milliseconds.map(|milliseconds| Duration::from_secs_f64(milliseconds / 1e3));
            }
            "node" => written.node = Some(text(value, "a node")?),
            _ => written.values.push((word(key), value)),
        }
    }
    if matches!(&written.uses[..], [only] if *only.get_ref() == LIST_MAP) {
        let place = written.values.iter().position(|(key, _)| *key.get_ref() == "apply").ok_or_else(|| {
            Mistake::new(written.uses[0].span(), "a `list_map` needs a function", "add `apply = \"FUNCTION\"`")
        })?;
        let functions = list(written.values.remove(place).1).iter().map(|name| text(name, "a function"));
        (written.uses, written.is_list_map) = (functions.collect::<Result<_, _>>()?, true);
    }
    if written.uses.is_empty() {
        let cause = format!("`{}` does not say what it does", written.name.get_ref());
        let remedy = "add `use = \"FUNCTION\"`; `lenslet operators` lists the functions";
        return Err(Mistake::new(written.name.span(), cause, remedy));
    }
    Ok(written)
}

fn input<'a>(value: &'a Item<'a>) -> Result<Input<'a>, Mistake> {
    let DeValue::Table(edge) = value.get_ref() else {
        return Ok(Input { stream: text(value, "an operator")?, policy: Policy::Each(None) });
    };
    check_keys(edge, "an input", &[&POLICIES[..], &[CAPACITY.name]].concat())?;
    let capacity = edge.get(CAPACITY.name).map(|capacity| number(capacity, &CAPACITY)).transpose()?;
    let (stream, policy) = match (POLICIES.map(|policy| edge.get(policy)), capacity) {
        ([Some(stream), None, None], _) => (stream, Policy::Each(capacity.map(|capacity| capacity as usize))),
        ([None, Some(stream), None], None) => (stream, Policy::Sample),
        ([None, None, Some(stream)], None) => (stream, Policy::Latest),
        _ => {
            let remedy =
                "write `{ each = \"NAME\", capacity = 4 }`, `{ sample = \"NAME\" }` or `{ latest = \"NAME\" }`";
            return Err(Mistake::new(value.span(), "this does not describe one input", remedy));
        }
    };
    Ok(Input { stream: text(stream, "an operator")?, policy })
}

pub(super) fn check_keys(table: &DeTable<'_>, owner: &str, known: &[&str]) -> Result<(), Mistake> {
    table.keys().find(|key| !known.contains(&&**key.get_ref())).map_or(Ok(()), |key| {
        Err(Mistake::new(key.span(), format!("{owner} has no key `{}`", key.get_ref()), suggest(key.get_ref(), known)))
    })
}

/// One value counts as a list of one.
pub(super) fn list<'t, 'a>(value: &'t Item<'a>) -> &'t [Item<'a>] {
    if let DeValue::Array(items) = value.get_ref() { items } else { std::slice::from_ref(value) }
}

fn table<'a>(value: &'a Item<'a>, name: &str) -> Result<&'a DeTable<'a>, Mistake> {
    value.get_ref().as_table().ok_or_else(|| {
        let cause = format!("`{name}` must be a table, not this {}", describe(value.get_ref()));
        Mistake::new(value.span(), cause, "write each operator as `[operators.NAME]`, with its keys below")
    })
}

pub(super) fn text<'a>(value: &'a Item<'a>, named: &str) -> Result<Word<'a>, Mistake> {
    value.get_ref().as_str().map(|text| Spanned::new(value.span(), text)).ok_or_else(|| {
        let cause = format!("this {} cannot name {named}", describe(value.get_ref()));
        Mistake::new(value.span(), cause, "write the name in quotes")
    })
}

/// A number that `spec` allows.
pub(super) fn number(value: &Item<'_>, spec: &ValueSpec) -> Result<f64, Mistake> {
    let setting = setting(value, spec, None)?;
    spec.check(&setting).map_err(|error| Mistake::new(value.span(), error.cause, error.remedy))?;
    match setting {
        Setting::Number(number) => Ok(number),
        _ => Err(Mistake::new(value.span(), format!("`{}` has no range", spec.name), "give it a plain value")),
    }
}
