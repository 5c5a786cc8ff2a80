use std::sync::LazyLock;

use proptest::prelude::*;

use super::CheckRules;
use crate::logs::records::shell::Access;
use crate::logs::records::tools::CallOutcome;

static CHECKS: LazyLock<CheckRules> = LazyLock::new(|| CheckRules::load(None).unwrap());

fn result(script: &str, outcome: CallOutcome, output: &str) -> Option<bool> {
    let check = CHECKS.runners.find(script)?;
    check.has_passed(outcome, CHECKS.summary(output))
}

#[test]
fn each_runners_failure_and_pass_are_read_through_a_pipe() {
    for (command, failure, pass) in [
        (
            "npx jest",
            "Tests:  1 failed, 4 passed, 5 total",
            "Tests:  5 passed, 5 total",
        ),
        (
            "pnpm -C web exec vitest run",
            "\x1b[31m2 failed\x1b[0m | 3 passed (5)",
            "5 passed (5)",
        ),
        ("npx mocha", "  1 failing", "  5 passing (9ms)"),
        ("node --test", "ℹ pass 3\nℹ fail 1", "ℹ pass 4\nℹ fail 0"),
        ("bun test", " 3 pass\n 1 fail", " 4 pass\n 0 fail"),
        (
            "yarn tsc --noEmit",
            "a.ts(1,2): error TS2304: Cannot find name",
            "",
        ),
        (
            "npm run lint:js",
            "✖ 2 problems (2 errors, 0 warnings)",
            "✖ 2 problems (0 errors, 2 warnings)",
        ),
        (
            "uv run --with x pytest -q",
            "1 failed, 2 passed in 0.1s",
            "3 passed, 1 xfailed in 0.1s",
        ),
        (
            "python3.12 -m unittest",
            "FAILED (failures=1)",
            "Ran 3 tests\n\nOK",
        ),
        (
            ".venv/bin/mypy .",
            "Found 2 errors in 1 file",
            "Success: no issues found",
        ),
        (
            "cargo +nightly test",
            "test result: FAILED. 1 passed; 1 failed;",
            "test result: ok. 2 passed; 0 failed;",
        ),
        (
            "cargo clippy",
            "error[E0425]: cannot find value",
            "warning: unused\n    Finished `dev` profile",
        ),
        (
            "go test ./...",
            "--- FAIL: TestTax (0.00s)",
            "ok  \tshop/tax\t0.01s",
        ),
        ("go vet ./...", "./tax.go:3:2: undefined: rate", ""),
        (
            "./mvnw -q verify",
            "Tests run: 5, Failures: 1, Errors: 0",
            "Tests run: 5, Failures: 0, Errors: 0\nBUILD SUCCESS",
        ),
        (
            "./gradlew :app:testDebugUnitTest",
            "BUILD FAILED in 3s",
            "BUILD SUCCESSFUL in 3s",
        ),
        (
            "sbt test",
            "[error] Failed: Total 3, Failed 1",
            "[info] All tests passed.",
        ),
        (
            "dotnet test",
            "Failed!  - Failed:     1, Passed:     4",
            "Passed!  - Failed:     0, Passed:     5",
        ),
        ("dotnet build", "    1 Error(s)", "    0 Error(s)"),
        ("make -j 8", "make: *** [all] Error 1", ""),
        (
            "ctest",
            "67% tests passed, 1 tests failed out of 3",
            "100% tests passed, 0 tests failed out of 3",
        ),
        (
            "swift test",
            "Executed 5 tests, with 1 failure (0 unexpected)",
            "Executed 5 tests, with 0 failures",
        ),
        (
            "xcodebuild -scheme App",
            "** BUILD FAILED **",
            "** BUILD SUCCEEDED **",
        ),
        (
            "bundle exec rspec",
            "5 examples, 1 failure",
            "5 examples, 0 failures",
        ),
        (
            "vendor/bin/phpunit",
            "FAILURES!\nTests: 5, Failures: 1.",
            "OK (5 tests, 9 assertions)",
        ),
        ("mix test", "5 tests, 2 failures", "5 tests, 0 failures"),
        (
            "flutter test",
            "+4 -1: Some tests failed.",
            "+5: All tests passed!",
        ),
        (
            "cabal build",
            "Main.hs:3:1: error: [GHC-88464]",
            "Up to date",
        ),
        ("zig build test", "src/a.zig:1:2: error: expected type", ""),
        (
            "latexmk -pdf paper",
            "! Undefined control sequence.",
            "Output written on paper.pdf",
        ),
        (
            "shellcheck run.sh",
            "   ^-- SC2086 (info): Double quote",
            "",
        ),
        (
            "docker compose exec -T web bash -c 'cd app && just test'",
            "1 failed",
            "2 passed",
        ),
        (
            "bash scripts/run_tests.sh",
            "not ok 2 rounds up",
            "ok 2 rounds up",
        ),
        (
            "CI=1 timeout 60 ownrunner test",
            "3 passed, 1 failed",
            "4 passed",
        ),
    ] {
        let script = format!("cd shop && {command} 2>&1 | tail -5");
        assert_eq!(
            result(&script, CallOutcome::Ok, failure),
            Some(false),
            "{command}"
        );
        assert_eq!(
            result(&script, CallOutcome::Ok, pass),
            Some(true),
            "{command}"
        );
    }
}

#[test]
fn a_command_that_only_names_a_check_is_none() {
    for script in [
        "git commit -m 'cargo test passes'",
        "grep -r pytest .",
        "cat <<EOF\nnpm test\nEOF",
        "pip install pytest",
        "npm install --save-dev jest",
        "uv run --with pytest python tool.py",
        "pytest --version",
        "cargo fmt",
        "npx prettier --write .",
        "npm run dev",
        "make clean",
        "test -f a",
        "tail test.log",
        "npm test &",
    ] {
        assert_eq!(
            result(script, CallOutcome::Failed, "1 failed"),
            None,
            "{script}"
        );
    }
}

#[test]
fn the_exit_code_speaks_only_where_it_is_the_checks_own() {
    for (script, outcome, output, expected) in [
        (
            "npm test",
            CallOutcome::Ok,
            "handles 1 failed login",
            Some(true),
        ),
        ("npm test", CallOutcome::Failed, "", Some(false)),
        (
            "set -o pipefail; npm test | tail",
            CallOutcome::Failed,
            "",
            Some(false),
        ),
        (
            "npm test | grep FAIL",
            CallOutcome::Failed,
            "Exit code 1",
            None,
        ),
        (
            "npm test && git push",
            CallOutcome::Failed,
            "5 passed\nrejected",
            Some(true),
        ),
        (
            "npm run lint; npm test",
            CallOutcome::Ok,
            "Found 1 error.\n5 passed",
            Some(false),
        ),
        (
            "npm test | tail -1",
            CallOutcome::Ok,
            "an exception somewhere",
            None,
        ),
        (
            "npm test",
            CallOutcome::Failed,
            "sh: npm: command not found",
            None,
        ),
        (
            "npm test",
            CallOutcome::Ok,
            "Command running in background with ID: a",
            None,
        ),
        ("npm test", CallOutcome::Rejected, "", None),
        ("python check_stock.py", CallOutcome::Failed, "", None),
    ] {
        assert_eq!(
            result(script, outcome, output),
            expected,
            "{script}: {output}"
        );
    }
}

#[test]
fn only_the_ends_of_an_output_are_read() {
    let filler = "é\n".repeat(5000);
    let read = |output: String| result("pytest | cat", CallOutcome::Ok, &output);
    assert_eq!(read(format!("1 failed\n{filler}")), Some(false));
    assert_eq!(read(format!("{filler}1 failed\n")), Some(false));
    assert_eq!(read(format!("{filler}1 failed\n{filler}")), Some(true));
}

#[test]
fn tests_and_prose_are_no_source_and_the_folders_above_a_project_say_nothing() {
    let kind = |path: &str| {
        let work = CHECKS.work(
            [(Access::Edit, path)].into_iter(),
            None,
            Some("/tmp/tests/shop"),
        );
        (work.sources.len(), work.changes_tests)
    };
    for path in [
        "/tmp/tests/shop/src/latest.rs",
        "contest.py",
        r"src\Attest.cs",
    ] {
        assert_eq!(kind(path), (1, false), "{path}");
    }
    for path in [
        "tests/a.rs",
        "a_test.go",
        "web/a.spec.ts",
        "test_a.py",
        "ShopTests/A.swift",
    ] {
        assert_eq!(kind(path), (0, true), "{path}");
    }
    for path in ["README.md", "Cargo.toml", ".gitignore", "/tmp/try.py"] {
        assert_eq!(kind(path), (0, false), "{path}");
    }
}

proptest! {
    #![proptest_config(crate::base::testing::seeded(500))]

    #[test]
    fn a_check_that_never_ran_has_no_result_whatever_its_script(
        script in "(npx |bash -c |-c |'|\"|pytest |é|A|\\||&|;| |\\(|x/|run |test)*",
    ) {
        prop_assert_eq!(result(&script, CallOutcome::Denied, &script), None);
    }
}
