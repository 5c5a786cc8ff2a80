//! Skills, completions and help.

use crate::support::Sandbox;

#[test]
fn skills_are_installed_and_nothing_is_overwritten_unasked() {
    let sandbox = Sandbox::new();
    let skill = "home/.claude/skills/cc-canary/SKILL.md";
    sandbox.write(skill, "mine");
    sandbox
        .run(["skills", "install"])
        .fails_with(&["cc-canary", "--force"]);
    assert_eq!(sandbox.read(skill), "mine");
    sandbox.run(["skills", "install", "--force"]).exits(0);
    for name in ["cc-canary", "cc-canary-html", "canary", "arm-synthetics"] {
        let installed = sandbox.read(format!("home/.claude/skills/{name}/SKILL.md"));
        assert!(
            installed.starts_with(&format!("---\nname: {name}\ndescription: ")),
            "{installed}"
        );
    }
    assert_eq!(
        sandbox
            .run(["skills", "install"])
            .exits(0)
            .stdout
            .matches("Up to date")
            .count(),
        4
    );
}

#[test]
fn commands_have_examples_and_completions() {
    let sandbox = Sandbox::new();
    let script = sandbox.run(["completions", "bash"]).exits(0).stdout;
    for command in [
        "report",
        "usage",
        "hits",
        "demo",
        "archive",
        "export",
        "sql",
        "canary",
        "synthetics",
        "history",
    ] {
        assert!(
            sandbox
                .run([command, "--help"])
                .exits(0)
                .stdout
                .contains("Examples:"),
            "{command}"
        );
        assert!(script.contains(command), "{command}");
    }
}

/// With a second program in sight, `cargo install --git` refuses to choose.
#[test]
fn cargo_finds_one_program_in_the_repository() {
    let manifests = walkdir::WalkDir::new(env!("CARGO_MANIFEST_DIR"))
        .min_depth(1)
        .into_iter()
        .filter_entry(|entry| {
            let name = entry.file_name().to_string_lossy();
            !name.starts_with('.') && name != "target"
        })
        .flatten()
        .filter(|entry| entry.file_name() == "Cargo.toml");
    let programs = manifests.filter(|manifest| {
        let sources = ["src/main.rs", "src/bin"].map(|name| manifest.path().with_file_name(name));
        let text = std::fs::read_to_string(manifest.path()).unwrap();
        sources.iter().any(|source| source.exists()) || text.contains("[[bin]]")
    });
    assert_eq!(programs.count(), 1);
}
