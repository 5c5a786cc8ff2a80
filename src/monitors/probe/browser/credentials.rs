//! The DevTools commands that add a visit's headers to requests for the page's own origin.

use reqwest::header::COOKIE;
use serde_json::{Value, json};
use url::Url;

use crate::monitors::probe::http::HttpRequest;

/// Cookies go into the jar, since those that the page sets would replace a header.
pub fn before_visit(request: &HttpRequest) -> Vec<(&'static str, Value)> {
    let origin = request.url.origin().ascii_serialization();
    let mut commands = Vec::new();
    for cookies in request.headers.get_all(COOKIE) {
        for cookie in String::from_utf8_lossy(cookies.as_bytes()).split_terminator(';') {
            let (name, value) = cookie.split_once('=').unwrap_or(("", cookie));
            let cookie =
                json!({ "name": name.trim(), "value": value.trim(), "url": origin, "path": "/" });
            commands.push(("Network.setCookie", cookie));
        }
    }
    if request.headers.keys().any(|name| name != COOKIE) {
        let patterns = json!([{ "urlPattern": format!("{origin}/*") }]);
        commands.push(("Fetch.enable", json!({ "patterns": patterns })));
    }
    commands
}

/// Resumes a paused request with the headers. They last for one hop, so a redirect does not carry them off.
pub fn added_to(paused: &Value, request: &HttpRequest) -> Value {
    let url = Url::parse(paused["request"]["url"].as_str().unwrap_or_default());
    let is_own = url.is_ok_and(|url| url.origin() == request.url.origin());
    let added = request
        .headers
        .iter()
        .filter(|(name, _)| is_own && *name != COOKIE);
    let added = added.map(|(name, value)| {
        json!({ "name": name.as_str(), "value": String::from_utf8_lossy(value.as_bytes()) })
    });
    // Of two with one name, Chromium keeps the later.
    let own = paused["request"]["headers"]
        .as_object()
        .into_iter()
        .flatten();
    let own = own.map(|(name, value)| json!({ "name": name, "value": value }));
    json!({ "requestId": paused["requestId"], "headers": Vec::from_iter(own.chain(added)) })
}
