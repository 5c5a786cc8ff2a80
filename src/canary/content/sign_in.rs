//! Whether a visit was sent away to sign in, so that the page itself was never seen.

use std::sync::LazyLock;

use regex::Regex;
use url::Url;

use super::words::words;
use crate::probe::view::View;

/// A page with a password field and more words than this has something of its own to show.
const FORM_WORDS: usize = 150;

/// The other host, if the visit to `asked` ended on its sign-in. A site's own is the site's answer.
pub(in crate::canary) fn sign_in_host(
    asked: &Url,
    ended: &Url,
    status: Option<u16>,
    view: Option<&View>,
) -> Option<String> {
    static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
        let step =
            "log[-_]?[io]n|sign[-_]?in|sso|saml2?|oauth2?|oidc|auth|authori[sz]e|authenticate";
        let query = "client_id|redirect_uri|samlrequest";
        Regex::new(&format!(r"(?i-u)(^|/)({step})([/.?]|$)|[?&]({query})=")).unwrap()
    });
    static TITLE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?i-u)\b(sign|log)[ -]?(in|on)\b").unwrap());

    let host = host_and_port(ended);
    if host.trim_start_matches("www.") == host_and_port(asked).trim_start_matches("www.") {
        return None;
    }
    let asks_to_sign_in = |view: &View| {
        let mut leading = view.headings.iter().take(1).chain([&view.title]);
        let length: usize = view.runs.iter().map(|run| words(&run.text).count()).sum();
        leading.any(|text| TITLE.is_match(text)) || (view.has_password && length <= FORM_WORDS)
    };
    let address = format!(
        "{host}{}",
        &ended[url::Position::BeforePath..url::Position::AfterQuery]
    );
    (matches!(status, Some(401 | 403))
        || ADDRESS.is_match(&address)
        || view.is_some_and(asks_to_sign_in))
    .then_some(host)
}

fn host_and_port(url: &Url) -> String {
    url[url::Position::BeforeHost..url::Position::AfterPort].to_owned()
}

#[test]
fn only_another_hosts_sign_in_counts() {
    let asked = Url::parse("http://shop.test/").unwrap();
    for (ended, body, is_sign_in) in [
        ("https://login.idp.test/", "", true),
        ("https://idp.test/v2/authorize", "", true),
        ("https://idp.test/x?client_id=1", "", true),
        ("https://idp.test/", "<title>Sign in to Acme</title>", true),
        ("https://idp.test/", "<input type=password>", true),
        (
            "https://www.shop.test/login",
            "<input type=password>",
            false,
        ),
        (
            "https://new.test/authors",
            "<h1>Teas</h1><a>Sign in</a>",
            false,
        ),
    ] {
        let view = View::of_body("text/html", body, &[]);
        let found = sign_in_host(&asked, &ended.parse().unwrap(), Some(200), view.as_ref());
        assert_eq!(found.is_some(), is_sign_in, "{ended} {body}");
    }
}
