use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::monitors::probe::view::View;

const GOODS: &str = "<ul><li>Green tea from the high hills</li><li>Black tea with dried orange peel</li>\
    <li>A clay pot for two cups</li><li>Free delivery on orders over 40</li></ul>";
const OTHER: &str = "<ul><li>Rain is likely across the north tonight</li><li>The ferry keeps winter hours from Monday</li>\
    <li>Our library opens its new reading room</li></ul>";

fn page(title: &str, heading: &str, main: &str) -> String {
    format!(
        "<title>{title}</title><nav><a>Home</a><a>Your basket</a></nav><h1>{heading}</h1><main>{main}</main>\
         <script>const error = 'something went wrong'</script><p hidden>Not found</p>"
    )
}

fn shown(body: &str) -> Shown {
    Shown::of(&View::of_body("", body, &[]).unwrap())
}

fn fault(baseline: &[String], after: &str) -> String {
    let samples = Vec::from_iter(baseline.iter().map(|body| shown(body)));
    let usual = Usual::of(&Vec::from_iter(&samples)).unwrap();
    let stored: Usual = serde_json::from_value(serde_json::json!(usual)).unwrap();
    let name = format!("{:?}", stored.fault(&shown(after)));
    name.replace("Some(", "")
        .split(['(', ')'])
        .next()
        .unwrap()
        .to_owned()
}

#[test]
fn broken_deploys_are_told_from_harmless_ones() {
    let shop = |main: &str| page("Tea shop", "Fine teas", main);
    let foreign = "Sivusto on juuri nyt suljettu, koska teemme siihen parannuksia. Palaamme asiaan pian, \
        joten kiitos kärsivällisyydestäsi ja tervetuloa myöhemmin uudelleen ostoksille";
    for (why, after, expected) in [
        ("unchanged", shop(GOODS), "None"),
        (
            "an edit",
            shop(&GOODS.replace("Green tea from", "White tea grown in")),
            "None",
        ),
        (
            "a new name",
            page("Leaf and pot", "Good brews", GOODS),
            "None",
        ),
        (
            "new markup",
            shop(&GOODS.replace("li>", "div>").replace("ul>", "section>")),
            "None",
        ),
        ("today's content", shop(OTHER), "None"),
        (
            "a banner",
            shop(&format!("<h2>Maintenance on Sunday</h2>{GOODS}")),
            "None",
        ),
        (
            "empty",
            "<title>Tea shop</title><div id=root></div>".into(),
            "Blank",
        ),
        ("only the frame", shop(""), "Missing"),
        ("no goods", shop("<p>No teas"), "Shrunk"),
        (
            "a teaser in place of a part",
            shop(&GOODS.replace(
                "<li>A clay pot for two cups</li>",
                "<h2>Christmas gifts coming soon</h2>",
            )),
            "None",
        ),
        (
            "maintenance",
            page("Tea shop", "We’ll be back soon", OTHER),
            "Notice",
        ),
        (
            "an error in the frame",
            shop("<p>Something went wrong.</p>"),
            "Notice",
        ),
        (
            "in another language",
            format!("<title>Huolto</title><h1>Huolto</h1><p>{foreign}"),
            "Replaced",
        ),
        (
            "under the same title",
            format!("<title>Tea shop</title><p>{foreign}"),
            "Replaced",
        ),
    ] {
        assert_eq!(fault(&[shop(GOODS)], &after), expected, "{why}");
    }
}

#[test]
fn what_rotated_within_the_baseline_is_not_missed_later() {
    let baseline = [page("Teas", "Teas", GOODS), page("News", "News", OTHER)];
    let third =
        "<p>Sorry is a hard word, said the poet to nobody on a long grey afternoon by the sea";
    assert_eq!(fault(&baseline, &page("Poems", "Poems", third)), "None");
    assert_eq!(fault(&baseline, "<h1>Down for maintenance</h1>"), "Notice");
}

#[test]
fn small_pages_json_and_unspaced_text_are_judged_too() {
    for (before, after, expected) in [
        ("<h1>Shop</h1>", "<h1>Store</h1>", "None"),
        ("version 1", "version 2", "None"),
        ("[1,2]", "[null,null]", "Nulled"),
        (
            r#"{"status":"ok","at":1}"#,
            r#"{"status":"ok","at":2}"#,
            "None",
        ),
        (
            r#"{"status":"ok","at":1}"#,
            r#"{"status":"error","at":1}"#,
            "Unwell",
        ),
        (
            r#"{"status":"UP","db":"UP","disk":"ok"}"#,
            r#"{"status":"DOWN","db":"DOWN","disk":"ok"}"#,
            "Unwell",
        ),
        (
            r#"{"items":["a"]}"#,
            r#"{"items":["a","<p>a</p>","/{id}"]}"#,
            "None",
        ),
        (
            "<p>Tea: {{ a }}<p>Tea: {{ a }}",
            "<p>Tea: {{ a }}<p>Tea: {{ a }}<p>Tea: {{ a }}",
            "None",
        ),
        (
            "<title>Teas</title>Tea",
            "<title>undefined</title>Tea",
            "Debris",
        ),
        (
            &format!("<main>{GOODS}</main>"),
            &format!("<header>{GOODS}</header>"),
            "None",
        ),
        (
            &format!("{GOODS}<div id=chat-app>Chat"),
            &format!("{GOODS}<div id=chat-app>"),
            "None",
        ),
        (
            "<h1>茶店</h1><p>今天的新茶来自高山",
            "<h1>茶店</h1><p>今天的红茶来自高山",
            "None",
        ),
        (
            "<h1>茶店</h1><p>今天的新茶来自高山",
            "<h1>系统维护中</h1><p>请稍后再来访问",
            "Notice",
        ),
    ] {
        assert_eq!(fault(&[before.to_owned()], after), expected, "{after}");
    }
}

/// Each row is a part of an answer, what in it changes, and to what.
fn assert_json_faults(expected: &str, rows: &[(&str, &str, &str)]) {
    let about = r#""about":"a small shop that sells teas and pots and cups from the high hills to all who ask for them by post""#;
    for (part, from, to) in rows {
        let [before, after] =
            [part, &*part.replace(from, to)].map(|part| format!("{{{part},{about}}}"));
        assert_ne!(before, after);
        assert_eq!(fault(&[before], &after), expected, "{after}");
        assert_eq!(
            fault(std::slice::from_ref(&after), &after),
            "None",
            "{after}"
        );
    }
}

#[test]
fn failing_health_is_told_from_other_flags_and_from_failed_records() {
    assert_json_faults(
        "Unwell",
        &[
            (r#""ok":true"#, "true", "false"),
            (r#""ok":1"#, "1", "0"),
            (r#""checks":{"config":"ok"}"#, "ok", "error"),
            (r#""checks":{"db":{"error":null}}"#, "null", r#""no route""#),
            (r#""data":{"isHealthy":true}"#, "true", "false"),
            (r#""db":{"connected":true}"#, "true", "false"),
            (r#""db":"ok""#, "ok", "Error: no route"),
            (r#""status":"green""#, "green", "red"),
            (r#""status":"UP""#, "UP", "OUT_OF_SERVICE"),
            (r#""checks":{"db":true}"#, "true", "false"),
            (r#""checks":{"db":[{"status":"pass"}]}"#, "pass", "fail"),
            (r#""checks":{"db":"ok"}"#, "}", r#","queue":"error"}"#),
            (r#""results":[{"name":"db","status":"ok"}]"#, "ok", "error"),
            (r#""error":null"#, "null", r#""no database""#),
        ],
    );
    assert_json_faults(
        "None",
        &[
            (r#""ok":true,"beta":true"#, r#"a":true"#, r#"a":false"#),
            (r#""features":{"health":true}"#, "true", "false"),
            (r#""services":{"chat":true}"#, "true", "false"),
            (r#""status":1"#, "1", "0"),
            (r#""result":true"#, "true", "false"),
            (r#""trend":"up""#, "up", "down"),
            (r#""colour":"green""#, "green", "red"),
            (
                r#""item":{"status":"available"}"#,
                "available",
                "unavailable",
            ),
            (r#""orders":[{"id":1,"status":"ok"}]"#, "ok", "failed"),
            (
                r#""builds":[{"name":"main","status":"success"}]"#,
                "success",
                "failed",
            ),
            (r#""checks":{"db":"error"}"#, "error", "ok"),
            (r#""checks":{"db":{"status":"ok","failures":0}}"#, "0", "2"),
        ],
    );
}

#[test]
fn lost_values_are_told_from_a_retired_field() {
    let rows = r#""rows":[{"a":1,"b":1,"c":2},{"a":1,"b":1,"c":2}]"#;
    assert_json_faults(
        "Nulled",
        &[
            (r#""rows":[1,1,1]"#, "1", "null"),
            (r#""rows":[{"a":1},{"a":1}]"#, r#"{"a":1}"#, "null"),
            (rows, "1", "null"),
            (r#""rates":{"a":1,"b":1,"c":1}"#, "1", "null"),
        ],
    );
    assert_json_faults(
        "None",
        &[
            (rows, "2", "null"),
            (rows, "2", r#"2,"d":null,"e":null,"f":null"#),
            (r#""rows":[1,1,2]"#, "1", "null"),
            (r#""next":1,"previous":1"#, "1", "null"),
        ],
    );
}

#[test]
fn a_page_is_cut_off_wherever_the_cut_falls_and_not_by_leaving_out_end_tags() {
    let paragraphs = format!("{GOODS}{OTHER}")
        .replace("<ul>", "")
        .replace("</ul>", "")
        .replace("li>", "p>");
    let whole = format!("<html><title>Teas</title><body><h1>Teas</h1>{paragraphs}</body></html>");
    let json = serde_json::json!({ "goods": GOODS, "other": [OTHER] }).to_string();
    for before in [
        whole
            .replace("<body>", "<body><main>")
            .replace("</body>", "</main></body>"),
        whole.clone(),
        json,
    ] {
        for end in before.len() / 3..before.len() * 3 / 4 {
            assert_eq!(
                fault(std::slice::from_ref(&before), &before[..end]),
                "CutOff",
                "{}",
                &before[..end]
            );
        }
    }
    let minified = whole.replace("</p>", "").replace("</body></html>", "");
    for after in [
        minified.clone(),
        minified.replace("<p>A clay pot for two cups", ""),
        minified.replace("new reading room", "doors"),
        minified.replace("<body>", "<body><div>"),
    ] {
        assert_eq!(
            fault(std::slice::from_ref(&whole), &after),
            "None",
            "{after}"
        );
    }
}

#[test]
fn expected_text_must_be_shown_whatever_its_markup() {
    let missing = |text: &str, body| {
        let expected = Expected {
            texts: vec![text.to_owned()],
            selectors: vec!["main b".to_owned()],
            ..Expected::default()
        };
        expected.missing(
            View::of_body("text/html", body, &expected.selectors).as_ref(),
            "",
        )
    };
    assert_eq!(
        missing(
            "Tom's café & bar",
            "<main>TOM’S <b>cafe\u{301}</b>\n&amp;&nbsp;bar"
        ),
        None
    );
    assert_eq!(
        missing(
            "Basket",
            "<main><b></b><script>Basket</script><!-- Basket -->"
        )
        .unwrap(),
        "the text \"Basket\""
    );
    assert_eq!(
        missing("Basket", "<main>Basket").unwrap(),
        "an element for \"main b\""
    );
}

#[test]
fn debris_is_told_from_writing_about_it() {
    let goods = |name: &str, price: &str| {
        let item = |own| {
            format!(
                "<li><h3>{}</h3><p>Only £{price} a tin</p>",
                name.replace('_', own)
            )
        };
        page(
            "Teas",
            "Fine teas",
            &["Green", "Black", "White", "Smoked"].map(item).concat(),
        )
    };
    let before = goods("_ tea", "4");
    let with = |more: &str| before.replace("</main>", &format!("{more}</main>"));
    let php = "<b>Warning</b>:  Undefined variable $cart in <b>/srv/shop.php</b> on line <b>12</b>";
    let prose = "<p>Last week our checkout stopped taking orders for an hour, and this is what we learned.</p>";
    let python = "Traceback (most recent call last):\n  File \"shop.py\", line 3, in total\nKeyError: 'price'";
    for (after, expected) in [
        (goods("undefined", "NaN"), Some(Debris::Value)),
        (before.replacen('4', "NaN", 1), Some(Debris::Value)),
        (goods("None", "4"), Some(Debris::Value)),
        (
            goods("{{ tea.name }}", "<%= price %>"),
            Some(Debris::Template),
        ),
        (goods("shop.teas._", "4"), Some(Debris::Key)),
        (goods("_ thÃ©", "4"), Some(Debris::Garble)),
        (before.replace("<li>", "&lt;li&gt;"), Some(Debris::Garble)),
        (
            before.replacen(
                "a tin",
                "a tin, and the weight is undefined until we have packed it",
                1,
            ),
            None,
        ),
        (with(php), Some(Debris::Trace)),
        (with(&format!("{prose}{php}")), Some(Debris::Trace)),
        (
            with("<pre><span class=keyword>undefined</span></pre>"),
            None,
        ),
        (with(&format!("<pre>{python}</pre>")), Some(Debris::Trace)),
        (with(&format!("{prose}<pre>{python}</pre>")), None),
        (with(&format!("<pre><code>{python}</code></pre>")), None),
        (
            with("<a>TypeError: Cannot read properties of undefined</a>"),
            None,
        ),
        (with("<h2>Why NaN is not equal to NaN</h2>"), None),
        (with("<h2>Understanding undefined</h2>"), None),
        (with(&format!("{prose}<a class=tag>undefined</a>")), None),
        (with(&format!("{prose}<p>£NaN")), Some(Debris::Value)),
        (with("<dt>ValueError</dt>"), None),
        (with("<p>Write <code>{{ name }}</code></p>"), None),
        (with(&"<p>Allergens</p><p>None</p>".repeat(4)), None),
        (goods("_.example.com", "4"), None),
    ] {
        let usual = Usual::of(&[&shown(&before)]).unwrap();
        assert_eq!(
            usual.fault(&shown(&after)),
            expected.map(Fault::Debris),
            "{after}"
        );
        assert_eq!(
            fault(std::slice::from_ref(&after), &after),
            "None",
            "{after}"
        );
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_page_has_debris_that_is_new_to_itself(
        body in r"(<p>|<b>|<code>|<a>|\n| |é|İ|茶|£|NaN|None|a\.b_c|\{\{|\}\}|Warning:|on line 1|TypeError: |Ã©){0,40}"
    ) {
        prop_assert_eq!(fault(std::slice::from_ref(&body), &body), "None");
    }
}
