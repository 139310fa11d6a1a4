//! The files that people write for the tool and for an image, and the profile that they give it.

use lenslet_init::card::Card;
use xtask::board::Board;

use crate::release::{Release, assert_refuses, lenslet, raise};

#[test]
fn a_board_means_what_it_did() {
    for release in Release::all() {
        let board = Board::load(release.path("written/board.toml").to_str().unwrap()).unwrap();
        assert_eq!((board.cores, board.slow_cores, board.memory_mb, board.dynamic), (2, 4, 2048, true));
        assert_eq!(
            (board.target.unwrap(), board.cpu.unwrap()),
            ("aarch64-unknown-linux-gnu".into(), "cortex-a72".into())
        );
        assert_eq!(board.features, ["-aes"]);
    }
}

#[test]
fn a_fleet_gives_each_box_what_it_did() {
    for release in Release::all() {
        let (code, printed) = lenslet(&release.copy(), "deploy --check written/fleet.toml");
        assert_eq!(code, Some(0), "{printed}");
        for words in ["mill.invalid", "Mill Lane", "Ford Road", "two-cameras-north", "barn.invalid:7411", "sample.key"]
        {
            assert!(printed.contains(words), "{words}:\n{printed}");
        }
    }
}

#[test]
fn a_profile_is_planned_with() {
    for release in Release::all() {
        let (code, printed) = lenslet(&release.copy(), "check written/site.toml --profile stats.json");
        assert!(code == Some(0) && printed.contains("stats.json"), "{printed}");
    }
}

#[test]
fn a_card_means_what_it_did_and_a_newer_one_is_not_used() {
    for release in Release::all() {
        let (site, card) = (release.copy(), Card::read(&release.read("written/card.txt")));
        assert_eq!((card.mistakes, card.hostname.as_deref()), (vec![], Some("mill-lane")));
        assert_eq!((card.address, card.gateway), (Some(([192, 0, 2, 20].into(), 24)), Some([192, 0, 2, 1].into())));
        assert_eq!([card.dns.len(), card.ntp.len(), card.ssh_keys.len(), card.cameras.len()], [2, 1, 1, 1]);
        assert_eq!(
            (card.console.as_deref(), card.token.as_deref()),
            (Some("0.0.0.0:8650"), Some("a-sample-and-no-secret"))
        );

        let newer = Card::read(&raise(&site, "written/card.txt"));
        assert_refuses(&newer.mistakes.concat(), "");
        assert!(Card { mistakes: vec![], ..newer } == Card::default());
    }
}

#[test]
fn the_tool_refuses_a_newer_file_before_any_other_mistake_in_it() {
    let tune = "tune configs/traffic.toml --input demo:traffic --score true";
    for (file, command) in [
        ("written/site.toml", "check written/site.toml"),
        ("configs/road.toml", "check written/site.toml"),
        ("written/board.toml", "check configs/road.toml --board written/board.toml"),
        ("stats.json", "check written/site.toml --profile stats.json"),
        ("written/fleet.toml", "deploy --check written/fleet.toml"),
        ("written/settings.toml", "deploy --check written/fleet.toml"),
        ("written/settings.toml", &format!("{tune} --settings written/settings.toml")),
        ("written/labels.json", "tune configs/road.toml --input demo:traffic --labels written/labels.json"),
    ] {
        let site = Release::all()[0].copy();
        let newer = raise(&site, file);
        let (code, printed) = lenslet(&site, command);
        assert!(code == Some(2) && site.read(file) == newer, "{command}: {printed}");
        // A config's mistake takes several lines.
        let message = printed.replace('\n', " ").replace("= help:", ";");
        assert_refuses(&message, file.rsplit('/').next().unwrap());
    }
}
