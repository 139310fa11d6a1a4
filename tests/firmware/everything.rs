//! Whatever the compiler accepts must also pass rustc, and run.

use crate::runs::{EVERYTHING, Site};

#[test]
fn every_function_and_form_builds_and_runs() {
    let files =
        ["configs", "tests/firmware/programs"].map(|folder| std::fs::read_dir(xtask::checkout().join(folder)).unwrap());
    let configs: String =
        files.into_iter().flatten().filter_map(|file| std::fs::read_to_string(file.unwrap().path()).ok()).collect();
    let reference = xtask::compiler::reference();
    let functions = reference.lines().filter_map(|line| line.strip_prefix("## ")).filter(|name| *name != "Routing");
    functions.for_each(|name| assert!(configs.contains(&format!("\"{name}\"")), "no config uses `{name}`"));

    let site = Site::new();
    for flags in ["--frames 12", "--frames 12 --lockstep", "--frames 12 --cores 0"] {
        site.run(&EVERYTHING, flags);
        let stats = site.stats();
        assert!(stats["operators"].as_array().unwrap().iter().all(|operator| operator["count"] != 0), "{stats:#}");
        assert_eq!(
            ["video", "pass[2]", "each[1]", "end"].map(|name| site.operator(name)["count"].clone()),
            [12, 4, 6, 20]
        );
        assert_eq!(
            (&stats["allocations_after_start"], &site.lines("out/counts.jsonl")[11]["count"]),
            (&0.into(), &11.into())
        );
        let greatest: Vec<_> = site.lines("out/mosts.jsonl").iter().map(|line| line["number"].clone()).collect();
        assert_eq!(greatest, [4.0, 9.0, 11.0]);
        assert_eq!(site.lines("out/clips.jsonl")[2]["window"][0]["value"], 10);
        assert_eq!(["least", "still"].map(|name| site.operator(name)["count"].clone()), [12, 2]);
        assert!(site.path("out/frames/000011.png").exists() && site.path("out/masks/000011.png").exists());
    }
    let (code, message) = site.attempt(&EVERYTHING, "--input demo:traffic");
    assert!(code == Some(2) && message.contains("say which"), "{message}");
}
