//! What stood between a visit and the page, so that the page itself was never seen.

use regex::regex;
use url::Url;

use super::words::words;
use crate::monitors::probe::view::View;

/// A page with a password field and more words than this has something of its own to show.
const FORM_WORDS: usize = 150;

#[derive(Clone, Debug, PartialEq)]
pub enum Wall {
    /// On this other host.
    SignIn(String),
    /// A redirect to the site's own.
    OwnSignIn,
    /// With this status.
    Refusal(u16),
    Challenge,
    /// How a firewall challenges a client that runs no scripts.
    EmptyAccepted,
}

impl Wall {
    pub fn of_status(status: Option<u16>, is_empty: bool) -> Option<Self> {
        match status? {
            code @ (401 | 403) => Some(Self::Refusal(code)),
            202 if is_empty => Some(Self::EmptyAccepted),
            _ => None,
        }
    }

    /// If the visit to `asked` was sent away to sign in.
    pub fn of_redirect(
        asked: &Url,
        ended: &Url,
        status: Option<u16>,
        view: Option<&View>,
    ) -> Option<Self> {
        let asks_to_sign_in = || view.is_some_and(is_sign_in_page);
        let [path_before, path] =
            [asked, ended].map(|url| &url[url::Position::BeforePath..url::Position::AfterQuery]);
        if is_same_host(asked, ended) {
            // A home page may have a sign-in form too, so both the address and the page must say so.
            let is_sent_away = is_sign_in_address(path) && !is_sign_in_address(path_before);
            return (is_sent_away && asks_to_sign_in()).then_some(Self::OwnSignIn);
        }
        let host = host_and_port(ended);
        (matches!(status, Some(401 | 403))
            || is_sign_in_address(&format!("{host}{path}"))
            || asks_to_sign_in())
        .then(|| Self::SignIn(host.to_owned()))
    }

    /// With the way past it.
    pub fn describe(&self) -> String {
        const EXEMPT: &str =
            "let this machine through the firewall, or give its bypass token with --header";
        const SIGN_IN: &str = "get past it with --header";
        let what = match self {
            Self::SignIn(host) => &format!("ends on the sign-in page of {host}"),
            Self::OwnSignIn => "ends on the site's sign-in page",
            Self::Refusal(code) => &format!("answers HTTP {code}"),
            Self::Challenge => "answers with a bot challenge",
            Self::EmptyAccepted => "answers with an empty HTTP 202, as a firewall does",
        };
        let advice = match self {
            Self::SignIn(_) => SIGN_IN,
            Self::OwnSignIn => {
                &format!("{SIGN_IN}, or give the sign-in page's own address to watch that")
            }
            Self::Refusal(code) => {
                &format!("{SIGN_IN}, or pass --expect-status {code} to watch the refusal itself")
            }
            Self::Challenge => EXEMPT,
            Self::EmptyAccepted => {
                &format!("{EXEMPT}, or pass --expect-status 202 if that is the right answer")
            }
        };
        format!("it {what}, so the page itself was never seen; {advice}")
    }
}

fn is_sign_in_page(view: &View) -> bool {
    let mut leading = view.headings.iter().take(1).chain([&view.title]);
    let length: usize = view.runs.iter().map(|run| words(&run.text).count()).sum();
    leading.any(|text| regex!(r"(?i-u)\b(sign|log)[ -]?(in|on)\b").is_match(text))
        || (view.has_password && length <= FORM_WORDS)
}

pub fn is_sign_in_address(address: &str) -> bool {
    let step = regex!(
        r"(?i-u)(^|/|/wp-)(log[-_]?[io]n|sign[-_]?in|sso|saml2?|oauth2?|oidc|auth|authori[sz]e|authenticate)([/.?]|$)"
    );
    let query = regex!(r"(?i-u)[?&](client_id|redirect_uri|samlrequest)=");
    step.is_match(address) || query.is_match(address)
}

pub fn is_same_host(one: &Url, other: &Url) -> bool {
    let [one, other] = [one, other].map(|url| host_and_port(url).trim_start_matches("www."));
    one == other
}

fn host_and_port(url: &Url) -> &str {
    &url[url::Position::BeforeHost..url::Position::AfterPort]
}

#[test]
fn a_redirect_to_a_sign_in_is_told_from_other_redirects() {
    let other = |host: &str| Some(Wall::SignIn(host.into()));
    let own = Some(Wall::OwnSignIn);
    let (form, titled) = ("<input type=password>", "<title>Sign in to Acme</title>");
    let linked = "<h1>Teas</h1><a>Sign in</a>";
    for (asked, ended, body, wall) in [
        ("/", "https://login.idp.test/", "", other("login.idp.test")),
        ("/", "https://idp.test/v2/authorize", "", other("idp.test")),
        ("/", "https://idp.test/x?client_id=1", "", other("idp.test")),
        ("/", "https://idp.test/", titled, other("idp.test")),
        ("/", "https://idp.test/", form, other("idp.test")),
        ("/", "https://www.shop.test/login", form, own),
        ("/login", "https://shop.test/en/login/", form, None),
        ("/", "https://shop.test/en/", form, None),
        ("/", "https://new.test/authors", linked, None),
    ] {
        let view = View::of_body("text/html", body, &[]);
        let asked = format!("http://shop.test{asked}").parse().unwrap();
        let found = Wall::of_redirect(&asked, &ended.parse().unwrap(), Some(200), view.as_ref());
        assert_eq!(found, wall, "{ended} {body}");
    }
}
