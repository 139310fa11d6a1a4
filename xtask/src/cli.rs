//! The tool's command line.

use std::{
    ffi::OsString,
    io::{self, IsTerminal, Write},
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::{Context, Result};
use clap::{Args, CommandFactory, Parser, Subcommand, ValueEnum};
use clap_complete::Shell;
use lenslet_settings::Document;

use crate::{
    bench,
    board::{self, Board},
    brokers, chores,
    compiler::{self, Format, Pipeline, Profile, Rejection},
    console, deploy, faces,
    firmware::{self, Options},
    fuzz, image, label, link, outages, package, project, run, soak, sources, speedup, tune, vm,
};

const CONFIG: &str = "pipeline.toml";
const FIRST_STEPS: &str = "\
First steps:
  lenslet run CONFIG                               Try it on a demo scene
  lenslet run CONFIG --input clip.mp4              On a recording, or on a camera such as /dev/video0
  lenslet deploy CONFIG USER@HOST --input camera:  Put it on a box that has one camera
  lenslet fetch USER@HOST                          Collect its records and clips";

/// Compiles camera pipelines, described in TOML, into firmware.
#[derive(Debug, Parser)]
#[command(name = "lenslet", version, after_help = FIRST_STEPS)]
struct Cli {
    #[command(subcommand)]
    verb: Verb,
}

#[derive(Debug, Subcommand)]
enum Verb {
    /// Run a config on this machine: on the demo scene, a recording or a camera
    Run {
        /// Plan with the costs in this file, which the firmware wrote for --stats
        #[arg(long, value_name = "FILE")]
        profile: Option<PathBuf>,
        /// The pipeline's TOML file
        #[arg(default_value = CONFIG, allow_hyphen_values = true)]
        config: PathBuf,
        /// The firmware's flags, such as --input WHAT, --set OPERATOR.KEY=VALUE and --out DIR; `run CONFIG -- --help` lists
        /// all. Results go to out/NAME, or out/NAME@INPUT for any input but the demo
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        flags: Vec<OsString>,
    },
    /// List this machine's cameras, with their modes, their controls and a line for a config
    Cameras,
    /// Make a project: a config, a schema for editors, and an operator of your own
    New {
        /// Its folder
        name: PathBuf,
    },
    /// Check a config, and print its placement, predicted speed and memory budget
    Check(Target),
    #[command(flatten)]
    Deploy(deploy::Command),
    #[command(flatten)]
    Console(console::Command),
    #[command(flatten)]
    Package(package::Command),
    #[command(flatten)]
    Image(image::Command),
    /// Build a config into one static program for each node
    Build {
        #[command(flatten)]
        target: Target,
        /// The folder for the programs
        #[arg(long, value_name = "DIR", default_value = "out/bin")]
        out: PathBuf,
        /// Leave out camera support, which needs libclang to build
        #[arg(long)]
        no_cameras: bool,
        /// Link to the box's shared libraries, as a vendor's library may need
        #[arg(long)]
        dynamic: bool,
    },
    /// List the boards that --board can name
    Boards,
    #[command(flatten)]
    Faces(faces::Command),
    /// Find the values that score best on recordings, and write them to a settings file
    Tune {
        /// The pipeline's TOML file
        #[arg(default_value = CONFIG)]
        config: PathBuf,
        #[command(flatten)]
        flags: Box<tune::Flags>,
    },
    #[command(flatten)]
    Link(link::Command),
    /// Print every function that a config can use, with its values
    Operators,
    /// Draw the graph that a config compiles to, with its lanes
    Graph {
        #[command(flatten)]
        target: Target,
        /// Text for a terminal, or the source of a drawing
        #[arg(long, value_enum, default_value_t)]
        format: Format,
    },
    /// Print the Rust that a config compiles to
    Expand(Target),
    /// Print the JSON Schema of configs, for editors
    Schema,
    /// Label the connected components of a .npy volume, which may be larger than memory
    Label(label::Command),
    /// Print a script that completes this tool's commands and flags in a shell
    Completions {
        /// The shell that will read it
        shell: Shell,
    },
    /// Time every kernel at each vector level and size, beside its peers
    #[command(hide = sources::are_carried())]
    Bench(bench::Command),
    /// Lint the shell scripts, and lint and type-check the Python
    #[command(hide = sources::are_carried())]
    Lint,
    /// Check that every dependency has a permissive licence
    #[command(hide = sources::are_carried())]
    Licences,
    /// Run the tests, after installing the programs that they need
    #[command(hide = sources::are_carried())]
    Test {
        /// Arguments for `cargo test`
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
    /// Test on 64-bit ARM under emulation, build for bare metal, and check for macOS
    #[command(hide = sources::are_carried())]
    Cross,
    /// Run a longer check or measurement of Lenslet itself
    #[command(hide = sources::are_carried())]
    Trial {
        /// Which one; `--help` says what each does
        trial: Trial,
        /// Only a few rounds
        #[arg(long)]
        quick: bool,
        /// For `fuzz`: this target or TARGET/PARSER, and not all of them
        #[arg(long, value_name = "TARGET")]
        only: Vec<String>,
    },
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Trial {
    /// Linux's vivid driver, in a virtual machine: each format, controls, stalls, bad buffers and unplugging
    Cameras,
    /// A traffic clip through v4l2loopback, in a virtual machine, which must give the road that the file gives
    Loopback,
    /// Labelling a volume of 10^10 cells in little memory, and chunks on two cores
    Components,
    /// Three nodes in network namespaces, through kills, partitions, silences and restarts
    Link,
    /// What the planner gains from a second core, and how well it predicts that
    Planner,
    /// Install the tool from a git URL, delete the repository, then make a project and run it
    Install,
    /// The page in headless Chromium, the metrics, and twenty viewers
    Console,
    /// A .deb and a tarball, installed away from the checkout
    Package,
    /// The road firmware on 64-bit ARM under emulation, beside this machine
    Arm,
    /// Good and bad updates, against an sshd on loopback
    Deploy,
    /// Images booted in virtual machines, and updated
    Image,
    /// A virtual machine that is killed during updates
    Power,
    /// Mosquitto on loopback, through outages
    Mqtt,
    /// RabbitMQ on loopback, with workers that are killed
    Amqp,
    /// Recognition, on a folder of labelled faces
    Faces,
    /// Traffic counting with the console, the link, MQTT and clips, for 45 minutes of faults
    Soak,
    /// Every parser, for ten minutes each, under a memory cap
    Fuzz,
}

#[derive(Debug, Args)]
pub(crate) struct Target {
    /// The pipeline's TOML file
    #[arg(default_value = CONFIG)]
    pub(crate) config: PathBuf,
    /// A board's name, such as pi4, or its TOML file [default: this machine]
    #[arg(long, value_name = "NAME")]
    pub(crate) board: Option<String>,
    /// Plan with the costs in this file, which the firmware wrote for --stats
    #[arg(long, value_name = "FILE")]
    pub(crate) profile: Option<PathBuf>,
}

impl Target {
    pub(crate) fn compile(&self) -> Result<Pipeline> {
        project::hand_over(&self.config)?;
        let board = self.board.as_deref().map_or_else(|| Ok(Board::this_machine()), Board::load)?;
        let pipeline = compiler::compile(&Document::read(&self.config)?, board)?;
        Ok(match &self.profile {
            Some(path) => pipeline.with_profile(&Profile::read(path)?)?,
            None => pipeline,
        })
    }
}

/// The whole command line, for whatever describes or checks it.
pub fn command() -> clap::Command {
    Cli::command()
}

fn completions(shell: Shell) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command(), "lenslet", &mut script);
    String::from_utf8_lossy(&script).into()
}

/// Exits with 2 for a bad config or flag, and with 1 for any other failure.
pub fn main() -> ExitCode {
    conclude(perform)
}

pub(crate) fn perform() -> Result<()> {
    Cli::parse().verb.perform()
}

pub(crate) fn conclude(work: impl FnOnce() -> Result<()>) -> ExitCode {
    let Err(error) = work() else { return ExitCode::SUCCESS };
    if let Some(rejection) = error.downcast_ref::<Rejection>() {
        eprintln!("{}", rejection.render(io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none()));
        return ExitCode::from(2);
    }
    eprintln!("error: {error:#}");
    ExitCode::from(if error.downcast_ref().is_some_and(lenslet::Error::is_bad_input) { 2 } else { 1 })
}

impl Verb {
    fn perform(self) -> Result<()> {
        match self {
            Self::Test { .. } | Self::Cross | Self::Bench(_) | Self::Lint | Self::Licences | Self::Trial { .. }
                if sources::are_carried() =>
            {
                Err(lenslet::Error::input("this tests Lenslet itself; run it with `cargo xtask` in a checkout").into())
            }
            Self::New { name } => print(&project::create(&name)?),
            Self::Check(target) => print(&target.compile()?.summary()),
            Self::Graph { target, format } => print(&target.compile()?.drawing(format)),
            Self::Expand(target) => {
                print(&target.compile()?.programs().into_iter().map(|(_, rust)| rust).collect::<Vec<_>>().join("\n"))
            }
            Self::Operators => project::hand_over(Path::new(".")).and_then(|()| print(&compiler::reference())),
            Self::Schema => project::hand_over(Path::new(".")).and_then(|()| print(&compiler::schema())),
            Self::Boards => print(&board::listing()?),
            Self::Build { target, out, no_cameras, dynamic } => {
                let mut pipeline = target.compile()?;
                pipeline.board.dynamic |= dynamic;
                for (name, built) in
                    firmware::build_each(&pipeline, Options { cameras: !no_cameras, must_be_static: true })?
                {
                    let (file, bytes) = firmware::install(&built, &out, &name)?;
                    print(&format!(
                        "{} ({}, for {})\n",
                        file.display(),
                        console::terminal::size(bytes),
                        pipeline.board.name
                    ))?;
                }
                eprint!("{}", firmware::carry::built_in(&pipeline));
                Ok(())
            }
            Self::Run { profile, config, flags } => run(config, profile, flags),
            Self::Tune { config, flags } => {
                print(&tune::tune(&Target { config, board: None, profile: None }.compile()?, &flags)?)
            }
            Self::Cameras => firmware::list_cameras(),
            Self::Trial { trial, quick, only } => match trial {
                Trial::Cameras => vm::Trial::Cameras.run(quick),
                Trial::Loopback => vm::Trial::Loopback.run(quick),
                Trial::Components => label::trial(quick),
                Trial::Link => outages::trial(quick),
                Trial::Planner => speedup::trial(quick),
                Trial::Install => project::trial(),
                Trial::Console => console::trial(quick),
                Trial::Package => package::trial(quick),
                Trial::Arm => package::arm_trial(quick),
                Trial::Deploy => deploy::trial(quick),
                Trial::Image => image::trial(quick),
                Trial::Power => image::power_trial(quick),
                Trial::Mqtt => brokers::mqtt_trial(quick),
                Trial::Amqp => brokers::amqp_trial(quick),
                Trial::Faces => faces::trial(quick),
                Trial::Soak => soak::trial(quick),
                Trial::Fuzz => fuzz::trial(quick, &only),
            },
            Self::Test { arguments } => chores::test(&arguments),
            Self::Package(command) => command.run(),
            Self::Deploy(command) => command.run(),
            Self::Image(command) => command.run(),
            Self::Console(command) => command.run(),
            Self::Faces(command) => command.run(),
            Self::Link(command) => command.run(),
            Self::Label(command) => command.run(),
            Self::Bench(command) => command.run(),
            Self::Completions { shell } => print(&completions(shell)),
            Self::Lint => chores::lint(),
            Self::Licences => chores::licences(),
            Self::Cross => chores::cross(),
        }
    }
}

/// A reader that leaves early, such as `head`, is no failure.
pub(crate) fn print(text: &str) -> Result<()> {
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error).context("cannot print"),
        _ => Ok(()),
    }
}

fn run(mut config: PathBuf, profile: Option<PathBuf>, mut flags: Vec<OsString>) -> Result<()> {
    // With no config named, the first flag has taken its place.
    if config.to_string_lossy().starts_with('-') {
        flags.insert(0, std::mem::replace(&mut config, CONFIG.into()).into());
    }
    run::explain_missing(&config, config == Path::new(CONFIG))?;
    run::run(&Target { config, board: None, profile }.compile()?, flags)
}

#[test]
fn completions_know_the_commands_and_their_flags() {
    for shell in [Shell::Bash, Shell::Zsh, Shell::Fish] {
        let script = completions(shell);
        assert!(["deploy", "rollback", "no-cameras"].iter().all(|word| script.contains(word)), "{shell}");
    }
}
