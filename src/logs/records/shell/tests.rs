use proptest::prelude::*;

use super::*;

fn summary(script: &str) -> String {
    list(file_accesses(script))
}

fn list(accesses: Vec<(Access, Option<String>)>) -> String {
    let each = accesses.into_iter();
    let each = each.map(|(access, path)| format!("{access:?} {}", path.as_deref().unwrap_or("?")));
    each.collect::<Vec<_>>().join(", ")
}

#[test]
fn commands_and_the_files_they_touch() {
    for (script, expected) in [
        ("cat a.rs 'b c.rs'", "Read a.rs, Read b c.rs"),
        (
            "cd src && head -n 20 a.rs; tail -5 /b.rs 2>/dev/null",
            "Read src/a.rs, Read /b.rs",
        ),
        ("(cd src && cat a.rs); cat b.rs", "Read src/a.rs, Read b.rs"),
        ("nl -ba a.rs | sed -n '1,20p'", "Read a.rs"),
        ("sed -n -e 1p a.rs", "Read a.rs"),
        ("LC_ALL=C /bin/cat < a.rs", "Read a.rs"),
        ("for f in *.rs; do cat \"$f\"; done", "Read ?"),
        ("cargo test 2>&1 | head -50", ""),
        ("git log | tail -n 3 | cat", ""),
        ("grep 'cat a.rs' b.rs # cat c.rs", "Search b.rs"),
        (
            "grep -n '' a.rs; timeout 5 awk 'NR < 9' b.rs; ls | awk '{print $1}'",
            "Read a.rs, Read b.rs",
        ),
        ("perl -Ilib t/a.t x", ""),
        (
            "rtk cat a.rs; rtk read b.rs; squeeze -- head -5 c.rs",
            "Read a.rs, Read b.rs, Read c.rs",
        ),
        ("rtk grep x a.rs; which cat head", "Search a.rs"),
        ("cd src && bash -lc 'sed -n 1p a.rs'", "Read src/a.rs"),
        (
            "python3 - <<EOF\nprint(open('a.py').read())\nEOF",
            "Unseen ?, Search a.py",
        ),
        (
            "git show HEAD:a.rs; git add a.rs; ls a.rs; true",
            "Unseen ?",
        ),
        ("cat > m <<EOF\nx\nEOF\ngit commit -F m", "Scratch m"),
        (
            "echo x > t.py; rm t.py; echo x > \"$out\"",
            "Scratch t.py, Scratch ?",
        ),
        (
            "python3 main.py; npx prettier --write a.ts; wrangler tail shop",
            "",
        ),
        ("python3 show.py a.py", "Unseen ?"),
        (
            "cd $REPO && echo x > a.py; echo x > $HOME/b.py",
            "Write ?, Write ?",
        ),
        ("egrep -n x a.rs", "Search a.rs"),
        (
            "git mv -f x/a b",
            "MovedFrom x/a, MovedTo b, MovedFrom x/a, MovedTo b/a",
        ),
        ("cat a.rs > copy.rs", ""),
        ("echo hi > /dev/null; echo oops >&2", ""),
        (
            "cat > a.rs <<'EOF'\ncat b.rs\nEOF\ncat c.rs",
            "Write a.rs, Read c.rs",
        ),
        ("cat <<-EOF >> a.rs\n\tx\n\tEOF", "Edit ?"),
        ("sed -i 's/a/b/' a.rs b.rs", "Edit a.rs, Edit b.rs"),
        ("sed -i '' -e 's/a/b/' a.rs", "Edit a.rs"),
        ("sed -i.bak 's/a/b/' a.rs", "Edit a.rs"),
        ("perl -pi -e 's/a/b/' a.rs", "Edit a.rs"),
        ("sed 's/a/b/' a.rs", "Unseen ?"),
        (
            "git commit -m \"$(cat <<'EOF'\nit's \"done)\ncat x\nEOF\n)\" && cat a.rs",
            "Read a.rs",
        ),
    ] {
        assert_eq!(summary(script), expected, "{script}");
    }
}

#[test]
fn cmdlets_and_the_files_they_touch() {
    for (script, expected) in [
        (
            r"Get-Content C:\shop\a.py -TotalCount 20",
            "Read C:/shop/a.py",
        ),
        (
            r"Set-Location src; GC -Raw -Encoding utf8 .\a, b",
            "Read src/./a, Read src/b",
        ),
        (
            "type -LiteralPath 'a b' | Select-Object -First 5",
            "Read a b",
        ),
        (
            "(cat a) -replace 'x', 'y' | Set-Content a",
            "Read a, Write a",
        ),
        (
            "Set-Content -Value x -Path a; 'x' | Out-File b",
            "Write a, Write b",
        ),
        (
            "Add-Content a 'x'; 'x' | Out-File -Append b",
            "Edit ?, Edit ?",
        ),
        (
            "Select-String x a; sls -Pattern x -Path b",
            "Search a, Search b",
        ),
        ("$text = Get-Content a; git log | cat; Get-ChildItem a", ""),
    ] {
        assert_eq!(list(powershell_accesses(script)), expected, "{script}");
    }
}

proptest! {
    #![proptest_config(crate::base::testing::seeded(256))]

    #[test]
    fn quoted_text_is_never_a_command(text in "[a-z <>|&;()$\"\\\\\n]{0,30}") {
        prop_assert_eq!(summary(&format!("git commit -m '{text} cat x'; cat a")), "Read a");
    }
}
