use proptest::prelude::*;

use super::debris::Debris;
use super::*;
use crate::base::testing::seeded;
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

/// The name of the fault, against a baseline that has been stored and read back.
fn fault(baseline: &[&str], after: &str) -> String {
    let samples = Vec::from_iter(baseline.iter().map(|body| shown(body)));
    let usual = Usual::of(&Vec::from_iter(&samples)).unwrap();
    let stored: Usual = serde_json::from_value(serde_json::json!(usual)).unwrap();
    let name = format!("{:?}", stored.fault(&shown(after))).replace("Some(", "");
    name.split(['(', ')']).next().unwrap().to_owned()
}

/// The rows of a table whose three columns are set apart by ` | `.
fn rows(table: &str) -> impl Iterator<Item = [&str; 3]> {
    let row = |line| Vec::from_iter(str::split(line, " | ").map(str::trim));
    table
        .trim()
        .lines()
        .map(move |line| row(line).try_into().unwrap())
}

#[test]
fn broken_deploys_are_told_from_harmless_ones() {
    let shop = |main: &str| page("Tea shop", "Fine teas", main);
    let foreign = "Sivusto on juuri nyt suljettu, koska teemme siihen parannuksia. Palaamme asiaan pian, \
        joten kiitos kärsivällisyydestäsi ja tervetuloa myöhemmin uudelleen ostoksille";
    let teaser = "<h2>Christmas gifts coming soon</h2>";
    for harmless in [
        shop(GOODS),
        shop(&GOODS.replace("Green tea from", "White tea grown in")),
        page("Leaf and pot", "Good brews", GOODS),
        shop(&GOODS.replace("li>", "div>").replace("ul>", "section>")),
        shop(OTHER),
        shop(&format!("<h2>Maintenance on Sunday</h2>{GOODS}")),
        shop(&GOODS.replace("<li>A clay pot for two cups</li>", teaser)),
    ] {
        assert_eq!(fault(&[&shop(GOODS)], &harmless), "None", "{harmless}");
    }
    let translated = format!("<title>Huolto</title><h1>Huolto</h1><p>{foreign}");
    for (broken, expected) in [
        ("<title>Tea shop</title><div id=root></div>".into(), "Blank"),
        (shop(""), "Missing"),
        (shop("<p>No teas"), "Shrunk"),
        (page("Tea shop", "We’ll be back soon", OTHER), "Notice"),
        (shop("<p>Something went wrong.</p>"), "Notice"),
        (translated, "Replaced"),
        (format!("<title>Tea shop</title><p>{foreign}"), "Replaced"),
    ] {
        assert_eq!(fault(&[&shop(GOODS)], &broken), expected, "{broken}");
    }
}

#[test]
fn what_rotated_within_the_baseline_is_not_missed_later() {
    let baseline = [&*page("Teas", "Teas", GOODS), &page("News", "News", OTHER)];
    let third =
        "<p>Sorry is a hard word, said the poet to nobody on a long grey afternoon by the sea";
    assert_eq!(fault(&baseline, &page("Poems", "Poems", third)), "None");
    assert_eq!(fault(&baseline, "<h1>Down for maintenance</h1>"), "Notice");
}

#[test]
fn small_pages_json_and_unspaced_text_are_judged_too() {
    let table = r#"
        None   | <h1>Shop</h1>                          | <h1>Store</h1>
        None   | version 1                              | version 2
        Nulled | [1,2]                                  | [null,null]
        None   | {"status":"ok","at":1}                 | {"status":"ok","at":2}
        Unwell | {"status":"ok","at":1}                 | {"status":"error","at":1}
        Unwell | {"status":"UP","db":"UP","disk":"ok"}  | {"status":"DOWN","db":"DOWN","disk":"ok"}
        None   | {"items":["a"]}                        | {"items":["a","<p>a</p>","/{id}"]}
        None   | <p>Tea: {{ a }}<p>Tea: {{ a }}         | <p>Tea: {{ a }}<p>Tea: {{ a }}<p>Tea: {{ a }}
        Debris | <title>Teas</title>Tea                 | <title>undefined</title>Tea
        None   | <main>GOODS</main>                     | <header>GOODS</header>
        None   | GOODS<div id=chat-app>Chat             | GOODS<div id=chat-app>
        None   | <h1>茶店</h1><p>今天的新茶来自高山     | <h1>茶店</h1><p>今天的红茶来自高山
        Notice | <h1>茶店</h1><p>今天的新茶来自高山     | <h1>系统维护中</h1><p>请稍后再来访问"#;
    for [expected, before, after] in rows(&table.replace("GOODS", GOODS)) {
        assert_eq!(fault(&[before], after), expected, "{after}");
    }
}

/// Each row is a part of an answer, what in it changes, and to what.
fn assert_json_faults(expected: &str, table: &str) {
    let about = r#""about":"a small shop that sells teas and pots and cups from the high hills to all who ask for them by post""#;
    for [part, from, to] in rows(table) {
        let before = format!("{{{part},{about}}}");
        let after = format!("{{{},{about}}}", part.replace(from, to));
        assert_ne!(before, after);
        assert_eq!(fault(&[&before], &after), expected, "{after}");
        assert_eq!(fault(&[&after], &after), "None", "{after}");
    }
}

#[test]
fn failing_health_is_told_from_other_flags_and_from_failed_records() {
    let failing = r#"
        "ok":true                               | true  | false
        "ok":1                                  | 1     | 0
        "checks":{"config":"ok"}                | ok    | error
        "checks":{"db":{"error":null}}          | null  | "no route"
        "data":{"isHealthy":true}               | true  | false
        "db":{"connected":true}                 | true  | false
        "db":"ok"                               | ok    | Error: no route
        "status":"green"                        | green | red
        "status":"UP"                           | UP    | OUT_OF_SERVICE
        "checks":{"db":true}                    | true  | false
        "checks":{"db":[{"status":"pass"}]}     | pass  | fail
        "checks":{"db":"ok"}                    | }     | ,"queue":"error"}
        "results":[{"name":"db","status":"ok"}] | ok    | error
        "error":null                            | null  | "no database" "#;
    assert_json_faults("Unwell", failing);
    let harmless = r#"
        "ok":true,"beta":true                         | a":true   | a":false
        "features":{"health":true}                    | true      | false
        "services":{"chat":true}                      | true      | false
        "status":1                                    | 1         | 0
        "result":true                                 | true      | false
        "trend":"up"                                  | up        | down
        "colour":"green"                              | green     | red
        "item":{"status":"available"}                 | available | unavailable
        "orders":[{"id":1,"status":"ok"}]             | ok        | failed
        "builds":[{"name":"main","status":"success"}] | success   | failed
        "checks":{"db":"error"}                       | error     | ok
        "checks":{"db":{"status":"ok","failures":0}}  | 0         | 2"#;
    assert_json_faults("None", harmless);
}

#[test]
fn lost_values_are_told_from_a_retired_field() {
    let lost = r#"
        "rows":[1,1,1]                                   | 1       | null
        "rows":[{"a":1},{"a":1}]                         | {"a":1} | null
        "rows":[{"a":1,"b":1,"c":2},{"a":1,"b":1,"c":2}] | 1       | null
        "rates":{"a":1,"b":1,"c":1}                      | 1       | null"#;
    assert_json_faults("Nulled", lost);
    let harmless = r#"
        "rows":[{"a":1,"b":1,"c":2},{"a":1,"b":1,"c":2}] | 2 | null
        "rows":[{"a":1,"b":1,"c":2},{"a":1,"b":1,"c":2}] | 2 | 2,"d":null,"e":null,"f":null
        "rows":[1,1,2]                                   | 1 | null
        "next":1,"previous":1                            | 1 | null"#;
    assert_json_faults("None", harmless);
}

#[test]
fn a_page_is_cut_off_wherever_the_cut_falls_and_not_by_leaving_out_end_tags() {
    let paragraphs = format!("{GOODS}{OTHER}")
        .replace("<ul>", "")
        .replace("</ul>", "")
        .replace("li>", "p>");
    let whole = format!("<html><title>Teas</title><body><h1>Teas</h1>{paragraphs}</body></html>");
    let json = serde_json::json!({ "goods": GOODS, "other": [OTHER] }).to_string();
    let wrapped = whole
        .replace("<body>", "<body><main>")
        .replace("</body>", "</main></body>");
    for before in [&wrapped, &whole, &json] {
        for end in before.len() / 3..before.len() * 3 / 4 {
            let after = &before[..end];
            assert_eq!(fault(&[before], after), "CutOff", "{after}");
        }
    }
    let minified = whole.replace("</p>", "").replace("</body></html>", "");
    for after in [
        minified.clone(),
        minified.replace("<p>A clay pot for two cups", ""),
        minified.replace("new reading room", "doors"),
        minified.replace("<body>", "<body><div>"),
    ] {
        assert_eq!(fault(&[&whole], &after), "None", "{after}");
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
        let view = View::of_body("text/html", body, &expected.selectors);
        expected.missing(view.as_ref(), "")
    };
    let styled = "<main>TOM’S <b>cafe\u{301}</b>\n&amp;&nbsp;bar";
    assert_eq!(missing("Tom's café & bar", styled), None);
    let unshown = "<main><b></b><script>Basket</script><!-- Basket -->";
    assert_eq!(missing("Basket", unshown).unwrap(), "the text \"Basket\"");
    let element = missing("Basket", "<main>Basket").unwrap();
    assert_eq!(element, "an element for \"main b\"");
}

#[test]
fn debris_is_told_from_writing_about_it() {
    let goods = |name: &str, price: &str| {
        let item = |own| format!("<li><h3>{}</h3>", name.replace('_', own));
        let items = ["Green", "Black", "White", "Smoked"]
            .map(|own| format!("{}<p>Only £{price} a tin</p>", item(own)));
        page("Teas", "Fine teas", &items.concat())
    };
    let before = goods("_ tea", "4");
    let with = |more: &str| before.replace("</main>", &format!("{more}</main>"));
    let php = "<b>Warning</b>:  Undefined variable $cart in <b>/srv/shop.php</b> on line <b>12</b>";
    let prose = "<p>Last week our checkout stopped taking orders for an hour, and this is what we learned.</p>";
    let python = "Traceback (most recent call last):\n  File \"shop.py\", line 3, in total\nKeyError: 'price'";
    let usual = Usual::of(&[&shown(&before)]).unwrap();
    let check = |after: String, expected: Option<Debris>| {
        let found = usual.fault(&shown(&after));
        assert_eq!(found, expected.map(Fault::Debris), "{after}");
        assert_eq!(fault(&[&after], &after), "None", "{after}");
    };
    for (after, debris) in [
        (goods("undefined", "NaN"), Debris::Value),
        (before.replacen('4', "NaN", 1), Debris::Value),
        (goods("None", "4"), Debris::Value),
        (with(&format!("{prose}<p>£NaN")), Debris::Value),
        (goods("{{ tea.name }}", "<%= price %>"), Debris::Template),
        (goods("shop.teas._", "4"), Debris::Key),
        (goods("_ thÃ©", "4"), Debris::Garble),
        (before.replace("<li>", "&lt;li&gt;"), Debris::Garble),
        (with(php), Debris::Trace),
        (with(&format!("{prose}{php}")), Debris::Trace),
        (with(&format!("<pre>{python}</pre>")), Debris::Trace),
    ] {
        check(after, Some(debris));
    }
    let sentence = "a tin, and the weight is undefined until we have packed it";
    for writing in [
        before.replacen("a tin", sentence, 1),
        with("<pre><span class=keyword>undefined</span></pre>"),
        with(&format!("{prose}<pre>{python}</pre>")),
        with(&format!("<pre><code>{python}</code></pre>")),
        with("<a>TypeError: Cannot read properties of undefined</a>"),
        with("<h2>Why NaN is not equal to NaN</h2>"),
        with("<h2>Understanding undefined</h2>"),
        with(&format!("{prose}<a class=tag>undefined</a>")),
        with("<dt>ValueError</dt>"),
        with("<p>Write <code>{{ name }}</code></p>"),
        with(&"<p>Allergens</p><p>None</p>".repeat(4)),
        goods("_.example.com", "4"),
    ] {
        check(writing, None);
    }
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn no_page_has_debris_that_is_new_to_itself(
        body in r"(<p>|<b>|<code>|<a>|\n| |é|İ|茶|£|NaN|None|a\.b_c|\{\{|\}\}|Warning:|on line 1|TypeError: |Ã©){0,40}"
    ) {
        prop_assert_eq!(fault(&[&body], &body), "None");
    }
}
