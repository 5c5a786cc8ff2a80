//! Whether an answer is a bot challenge in place of the page.
//!
//! Forms and articles have the same words. A challenge differs in having nothing else to offer.

use std::sync::LazyLock;

use regex::Regex;
use reqwest::header::HeaderMap;

use super::expected::Expected;
use super::words::{any_cue, words};
use crate::base::text::is_in;
use crate::monitors::probe::headers;
use crate::monitors::probe::view::{TextRole, View};

/// Those of Cloudflare, AWS, Vercel and SiteGround.
const HEADERS: &str = "cf-mitigated x-amzn-waf-action x-vercel-mitigated sg-captcha";
/// The most words of main content in a challenge whose heading asks for proof.
const HEADED_WORDS: usize = 200;
/// In one that asks only further down.
const UNHEADED_WORDS: usize = 80;
/// In one that is shown among the site's own menus.
const FRAMED_WORDS: usize = 50;
/// More links than these are a menu.
const FOOTER_LINKS: usize = 8;

pub fn is_declared(headers: &HeaderMap) -> bool {
    let mut values = (HEADERS.split(' ')).filter_map(|name| headers::text(headers, name));
    values.any(|value| is_in("challenge captcha deny", &value.to_ascii_lowercase()))
}

pub fn is_shown(view: &View, expected: &Expected) -> bool {
    static DEMAND: LazyLock<Regex> = LazyLock::new(|| cues("demand"));
    static TITLE: LazyLock<Regex> = LazyLock::new(|| cues("title"));

    let main = view.runs.iter().filter(|run| !run.is_in_frame);
    let main_words = main.clone().flat_map(|run| words(&run.text));
    let length = main_words.take(HEADED_WORDS + 1).count();
    // Someone who expects these very words knows the page better.
    let is_meant = || expected.texts.iter().any(|text| says(&DEMAND, text));
    if length > HEADED_WORDS || view.json.is_some() || has_own_form(view) || is_meant() {
        return false;
    }
    let leading = Vec::from_iter(view.headings.iter().take(1).chain([&view.title]));
    let mut prose = main.filter(|run| matches!(run.role, TextRole::Plain | TextRole::Data));
    let has_demand = prose.any(|run| says(&DEMAND, &run.text));
    let is_headed = leading.iter().any(|text| {
        says_only(&DEMAND, text) || (says_only(&TITLE, text) && (has_demand || view.has_captcha))
    });
    if is_framed(view) {
        return is_headed && length <= FRAMED_WORDS;
    }
    // An app's shell may carry a widget for a form that is yet to be rendered.
    let is_only_widget = view.has_captcha
        && length <= FRAMED_WORDS
        && view.mounts.values().all(|&is_filled| is_filled)
        && !expected.names_content();
    is_headed
        || is_only_widget
        || (length <= UNHEADED_WORDS && (has_demand || says_only(&TITLE, &view.title)))
}

/// A challenge asks at most for the letters in a picture.
fn has_own_form(view: &View) -> bool {
    let count = |kinds| view.fields.iter().filter(|kind| is_in(kinds, kind)).count();
    count("textarea email password tel file") > 0 || count("text number") > 1
}

fn is_framed(view: &View) -> bool {
    let links = view.runs.iter().filter(|run| run.role == TextRole::Link);
    links.count() > FOOTER_LINKS
        || (view.outline.iter()).any(|tags| tags.ends_with(" nav") || tags.ends_with(" article"))
}

fn says(cues: &Regex, text: &str) -> bool {
    clauses(text).any(|clause| cues.is_match(&clause))
}

/// Whether a title is a cue and nothing more, apart from the site's name. An article's headline says more.
fn says_only(cues: &Regex, title: &str) -> bool {
    let mut parts = (title.split(['|', '–', '—', '·'])).flat_map(|part| part.split(" - "));
    let is_all_cues = |part| clauses(part).all(|clause| cues.is_match(&clause));
    parts.any(|part| !part.contains(':') && says(cues, part) && is_all_cues(part))
}

fn clauses(text: &str) -> impl Iterator<Item = String> {
    text.split(['.', '!', '?', '…', ','])
        .map(|clause| Vec::from_iter(clause.to_lowercase().split_whitespace()).join(" "))
        .filter(|clause| !clause.is_empty())
}

fn cues(section: &str) -> Regex {
    let cue = any_cue(include_str!("../../../../data/challenges.txt"), section);
    Regex::new(&format!("^(?:{cue})")).unwrap()
}

#[test]
fn a_challenge_is_told_from_a_form_and_from_an_article() {
    let menu = "<nav><a>Home</a></nav>";
    let prose = "<p>Such puzzles have grown harder as the programs have grown better.".repeat(20);
    let is_challenge = |body: &str| {
        let view = View::of_body("text/html", body, &[]).unwrap();
        is_shown(&view, &Expected::default())
    };
    for body in [
        "<title>Just a moment...</title><h1>shop.test</h1>",
        "<h1>shop.test</h1><p>Verifying you are human. This may take a while.",
        "<title>News - Are you a robot?</title><p>Tick the box.",
        "<h1>Making sure you’re not a bot!</h1>",
        "<p>Type the characters you see<input><input type=hidden>",
        "<p>Bitte bestätigen Sie, dass Sie ein Mensch sind.",
        "<p>Hetkinen<div class=cf-turnstile></div>",
        &format!("{menu}<h1>Please confirm that you are a human</h1>"),
        &format!("{menu}<h1>Security check</h1><p>Before you go on, prove you're human."),
    ] {
        assert!(is_challenge(body), "{body}");
    }
    for body in [
        "<title>Teas</title><div id=root>Just a moment…</div>",
        &format!("{menu}<h1>Are you a robot? A history of the question</h1>"),
        "<h1>Captchas</h1><p>Sites ask you to prove that you are human.",
        "<h1>Captchas</h1><p>They all ask: are you a robot?",
        "<div id=root></div><div class=g-recaptcha></div>",
        "<h1>Contact</h1><textarea></textarea><p>Verify you are human<div class=h-captcha>",
        "<h1>Our letter</h1><input type=email><label>I'm not a robot",
        &format!("{menu}<h1>Downloads</h1><p>Please complete the captcha"),
        &format!("<h1>Are you a robot?</h1>{prose}"),
        "<h1>Why “verify you are human” fails</h1><q>Are you a robot?</q>",
        r#"{"label":"Verify you are human"}"#,
    ] {
        assert!(!is_challenge(body), "{body}");
    }
}
