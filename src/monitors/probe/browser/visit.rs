//! One visit in an open tab: load the page, let it settle, and look at it.

use std::time::Duration;

use anyhow::{Result, ensure};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};
use tokio::time::{Instant, timeout_at};

use super::chromium::Chromium;
use super::credentials;
use super::events::PageLoad;
use crate::monitors::probe::failure::Failure;
use crate::monitors::probe::http::Request;
use crate::monitors::probe::view::{CAPTCHA, FRAME, MOUNT, QUOTED, View};

/// After the load event, scripts get until the network has been quiet this long to go wrong.
const QUIET: Duration = Duration::from_millis(250);
/// A page that polls is never quiet.
const MAX_SETTLE: Duration = Duration::from_secs(2);
/// How much longer a page that does not look right gets to render, and one that is still fetching.
const PATIENCE: Duration = Duration::from_secs(2);
const PATIENCE_WHILE_FETCHING: Duration = Duration::from_secs(8);

#[derive(Clone, Copy)]
pub struct Wanted<'a> {
    pub selectors: &'a [String],
    /// Whether there is no need to wait for more to be rendered.
    pub is_ready: &'a dyn Fn(&View) -> bool,
}

pub(super) struct Visit<'a> {
    pub chromium: &'a mut Chromium,
    pub session: String,
    pub request: &'a Request,
    pub page: PageLoad,
}

impl Visit<'_> {
    pub(super) async fn run(&mut self, wanted: Wanted<'_>) -> Result<()> {
        let &Request {
            ref url, timeout, ..
        } = self.request;
        for (method, params) in credentials::before_visit(self.request) {
            self.chromium
                .call(Some(&self.session), method, params)
                .await?;
        }
        let deadline = Instant::now() + timeout;
        let navigation = self
            .send("Page.navigate", json!({ "url": url.as_str() }))
            .await?;
        self.settle(navigation, deadline).await?;
        let settled = Instant::now();
        while self.page.has_ended() && self.page.failure.is_none() {
            self.page.view = self.look(wanted.selectors, timeout).await?;
            let patience = if self.page.is_fetching() {
                PATIENCE_WHILE_FETCHING
            } else {
                PATIENCE
            };
            let is_ready = self.page.view.as_ref().is_some_and(wanted.is_ready);
            let has_no_page = self
                .page
                .status
                .is_some_and(|code| code == 204 || code >= 400);
            // It may have moved on meanwhile, as a challenge does once it is passed.
            if self.page.has_ended() && (is_ready || has_no_page || settled.elapsed() >= patience) {
                break;
            }
            self.settle(navigation, deadline).await?;
        }
        if !self.page.has_ended() {
            self.page.failure = Some(Failure::timeout("the page did not load", timeout));
        } else if self.page.view.is_some() {
            // The visit is over, so what the page does meanwhile is left out of its record.
            let mut page = std::mem::take(&mut self.page);
            page.source = self.source(page.document.as_deref(), timeout).await?;
            self.page = page;
        }
        Ok(())
    }

    async fn settle(&mut self, navigation: u64, deadline: Instant) -> Result<()> {
        let mut active_at = Instant::now();
        let mut loaded_at = self.page.has_ended().then_some(active_at);
        loop {
            let until = match loaded_at {
                None => deadline,
                Some(loaded_at) if self.page.is_fetching() => loaded_at + MAX_SETTLE,
                Some(loaded_at) => (active_at + QUIET).min(loaded_at + MAX_SETTLE),
            };
            let Some(message) = self.next(until).await? else {
                return Ok(());
            };
            if message["id"] == navigation {
                self.page.navigation_answered(&message)?;
            }
            let method = message["method"].as_str().unwrap_or_default();
            if method.starts_with("Network.") || loaded_at.is_none() {
                active_at = Instant::now();
            }
            // A script may send the visitor on to another page, which then has to load in turn.
            loaded_at = self
                .page
                .has_ended()
                .then(|| loaded_at.unwrap_or(active_at));
        }
    }

    /// `None` if the page went away meanwhile.
    async fn look(&mut self, selectors: &[String], timeout: Duration) -> Result<Option<View>> {
        let arguments = json!([selectors, QUOTED, FRAME, MOUNT, CAPTCHA]);
        let script = format!("({})(...{arguments})", include_str!("view.js"));
        let question = json!({ "expression": script, "returnByValue": true, "silent": true });
        let view = self.ask("Runtime.evaluate", question, timeout).await?["result"]["value"].take();
        ensure!(
            view != "bad selector",
            "an --expect-selector is not a CSS selector; write one such as '#cart' or 'main .price'"
        );
        Ok(serde_json::from_value(view).ok())
    }

    /// The document as it was served, if it is text and Chromium has kept it.
    async fn source(
        &mut self,
        document: Option<&str>,
        timeout: Duration,
    ) -> Result<Option<String>> {
        let question = json!({ "requestId": document });
        let reply = self
            .ask("Network.getResponseBody", question, timeout)
            .await?;
        let Some(body) = reply["body"].as_str() else {
            return Ok(None);
        };
        if reply["base64Encoded"] != true {
            return Ok(Some(body.to_owned()));
        }
        let bytes = BASE64_STANDARD.decode(body).ok();
        Ok(bytes.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()))
    }

    /// Null if there is no answer. Events that arrive meanwhile are still seen.
    async fn ask(&mut self, method: &str, question: Value, timeout: Duration) -> Result<Value> {
        let asked = self.send(method, question).await?;
        let deadline = Instant::now() + timeout;
        while self.page.failure.is_none() {
            match self.next(deadline).await? {
                Some(mut reply) if reply["id"] == asked => return Ok(reply["result"].take()),
                Some(_) => {}
                None => {
                    self.page.failure = Some(Failure::timeout(
                        "the page froze, and did not respond",
                        timeout,
                    ))
                }
            }
        }
        Ok(Value::Null)
    }

    /// The tab's next message, once the page's record has seen it.
    async fn next(&mut self, until: Instant) -> Result<Option<Value>> {
        // A page that floods its console always has another message ready.
        while Instant::now() < until {
            let Ok(message) = timeout_at(until, self.chromium.receive()).await else {
                break;
            };
            let message = message?;
            if message["sessionId"] != self.session.as_str() {
                continue;
            }
            match message["method"].as_str().unwrap_or_default() {
                // An open alert() would hold the load event back for ever.
                "Page.javascriptDialogOpening" => {
                    self.send("Page.handleJavaScriptDialog", json!({ "accept": false }))
                        .await?;
                }
                "Fetch.requestPaused" => {
                    let resumed = credentials::added_to(&message["params"], self.request);
                    self.send("Fetch.continueRequest", resumed).await?;
                }
                method => self.page.observe(method, &message["params"]),
            }
            return Ok(Some(message));
        }
        Ok(None)
    }

    async fn send(&mut self, method: &str, params: Value) -> Result<u64> {
        self.chromium
            .send(Some(&self.session), method, params)
            .await
    }
}
