//! The fleet file: each box's name, host, board and settings.

mod parse;
#[cfg(test)]
mod tests;

use std::{
    fmt::Display,
    ops::Range,
    path::{Path, PathBuf},
};

use anyhow::Result;
use lenslet::Error;
use lenslet_core::Setting;
use lenslet_settings::{Document, suggest};
use toml::{
    Spanned,
    de::{DeTable, DeValue},
};

use super::{
    Reach,
    host::Place,
    nodes::{self, NODES},
    rollout::{Builds, Job},
    settings::to_toml,
    wish::Wish,
};
use crate::board::Board;

const BOXES: &str = "boxes";
const SETTINGS: &str = "settings";

type Text = Spanned<String>;

pub(super) struct Fleet {
    document: Document,
    pub(super) boxes: Vec<Member>,
}

pub(super) struct Member {
    pub(super) place: Place,
    /// That of its name.
    span: Range<usize>,
    config: Text,
    board: Option<Text>,
    environment: Option<Text>,
    node: Option<Text>,
    /// Tells apart several installations of one config that has nodes.
    site: Option<Text>,
    /// At which the other nodes reach it.
    address: Option<Text>,
}

impl Fleet {
    pub(super) fn read(path: &Path) -> Result<Self, Error> {
        let document = Document::read(path)?;
        let boxes = parse::members(&document).map_err(|mistake| document.error(&mistake))?;
        Ok(Self { document, boxes })
    }

    /// The indices of the boxes that the command line asks for.
    pub(super) fn choose(&self, Reach { only, root, .. }: &Reach) -> Result<Vec<usize>, Error> {
        let names: Vec<_> = self.boxes.iter().map(|member| &member.place.name).collect();
        if let Some(unknown) = only.iter().find(|name| !names.contains(name)) {
            return Err(Error::input(format!("the fleet has no box `{unknown}`; {}", suggest(unknown, &names))));
        }
        if root.is_some() {
            return Err(Error::input("--root is for a single box; write `root` in the fleet file"));
        }
        Ok((0..names.len()).filter(|&index| only.is_empty() || only.contains(names[index])).collect())
    }

    pub(super) fn config_of(&self, member: &Member) -> PathBuf {
        self.beside(&member.config)
    }

    /// What each box should have. All of them are checked before any is touched.
    pub(super) fn jobs(&self, builds: &mut Builds) -> Result<Vec<Job>> {
        let top = self.document.parse().map_err(|mistake| self.document.error(&mistake))?;
        let mut jobs = self.boxes.iter().map(|member| self.job(member, &top, builds)).collect::<Result<Vec<_>>>()?;
        self.boxes.iter().zip(&mut jobs).try_for_each(|(member, job)| self.introduce(member, &mut job.wish))?;
        Ok(jobs)
    }

    fn job(&self, member: &Member, top: &DeTable<'_>, builds: &mut Builds) -> Result<Job> {
        let at = |span, error: &dyn Display| self.at(span, error);
        let load = |name: &Text| {
            let file = name.get_ref().ends_with(".toml").then(|| self.beside(name).to_string_lossy().into_owned());
            Board::load(file.as_ref().unwrap_or(name.get_ref())).map_err(|error| at(name.span(), &error))
        };
        let (config, board) = (self.config_of(member), member.board.as_ref().map(load).transpose()?);
        Document::read(&config).map_err(|error| at(member.config.span(), &error))?;
        let pipeline = builds.pipeline(&config, board.as_ref())?;
        let node = member.node.as_ref();
        let mut wish = Wish::new(pipeline, node.map(|node| node.get_ref().as_str()))
            .map_err(|mistake| at(node.map_or(member.span.clone(), Spanned::span), &mistake))?;
        wish.is_whole = true;

        let own = top.get(BOXES).and_then(|boxes| boxes.get_ref().get(member.place.name.as_str()));
        for settings in top.get(SETTINGS).into_iter().chain(own.and_then(|own| own.get_ref().get(SETTINGS))) {
            match settings.get_ref() {
                DeValue::Table(table) => {
                    wish.apply_table(table, &self.document).map_err(|mistake| self.document.error(&mistake))
                }
                DeValue::String(file) => wish
                    .apply_file(&self.document.path.with_file_name("").join(&**file))
                    .map_err(|error| at(settings.span(), &error)),
                _ => Err(at(
                    settings.span(),
                    &"`settings` is neither a table nor a file; write `settings.OPERATOR.KEY = VALUE`",
                )),
            }?;
        }
        if let Some(file) = &member.environment {
            wish.set_environment(&self.beside(file)).map_err(|error| at(file.span(), &error))?;
        }
        Ok(Job { place: member.place.clone(), config, board, wish })
    }

    /// Tells a node where the others of its site are.
    fn introduce(&self, member: &Member, wish: &mut Wish) -> Result<(), Error> {
        let names = wish.blueprint.alternatives(NODES);
        if names.len() < 2 {
            let refuse = |address: &Text| Err(self.at(address.span(), &"only a node has an `address`; remove it"));
            return member.address.as_ref().map_or(Ok(()), refuse);
        }
        for name in names {
            let is_it = |other: &&Member| other.node.as_ref().is_some_and(|node| node.get_ref() == name);
            let mut boxes = self.boxes.iter().filter(|other| other.shares_site(member)).filter(is_it);
            let Some(first) = boxes.next() else {
                return Err(self.at(
                    member.span.clone(),
                    &format!("the node `{name}` has no box; add one with `node = \"{name}\"`"),
                ));
            };
            if let Some(second) = boxes.next() {
                let cause =
                    format!("`{}` is the node `{name}` already; give each installation a `site`", first.place.name);
                return Err(self.at(second.span.clone(), &cause));
            }
            let address = first.address.iter().map(|address| to_toml(&Setting::from(&**address.get_ref())));
            wish.settings.0.extend(address.map(|address| (format!("{NODES}.{name}.address"), address)));
        }
        nodes::check(wish).map_err(|cause| self.at(member.span.clone(), &cause))
    }

    /// For an `error` that has its remedy in it.
    fn at(&self, span: Range<usize>, error: &dyn Display) -> Error {
        let line = 1 + self.document.text[..span.start].matches('\n').count();
        Error::input(error).at(format!("{}:{line}", self.document.path.display()))
    }

    fn beside(&self, file: &Text) -> PathBuf {
        self.document.path.with_file_name("").join(file.get_ref())
    }
}

impl Member {
    fn shares_site(&self, other: &Self) -> bool {
        self.config == other.config && self.site == other.site
    }
}
