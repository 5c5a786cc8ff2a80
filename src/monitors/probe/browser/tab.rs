//! One visit, in a tab of its own: load the page, let it settle, and look at it.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use tokio::time::{Instant, timeout, timeout_at};

use super::chromium::Chromium;
use super::credentials;
use super::events::{PageLoad, text};
use crate::monitors::probe::failure::Failure;
use crate::monitors::probe::http::HttpRequest;
use crate::monitors::probe::view::{CAPTCHA, FRAME, MOUNT, QUOTED, View};

/// After the load event, scripts get until the network has been quiet this long to go wrong.
const QUIET: Duration = Duration::from_millis(250);
/// A page that polls is never quiet.
const MAX_SETTLE: Duration = Duration::from_secs(2);
/// How much longer a page that does not look right gets to render, and one that is still fetching.
const PATIENCE: Duration = Duration::from_secs(2);
const PATIENCE_WHILE_FETCHING: Duration = Duration::from_secs(8);
/// A page whose script never yields cannot be pictured at all.
const SCREENSHOT_TIMEOUT: Duration = Duration::from_secs(15);

pub struct Tab<'a> {
    chromium: &'a mut Chromium,
    request: &'a HttpRequest,
    context: Value,
    page: PageLoad,
}

impl<'a> Tab<'a> {
    /// It gets a browser context of its own, which has no cache, cookies or open connections.
    pub async fn open(chromium: &'a mut Chromium, request: &'a HttpRequest) -> Result<Self> {
        let mut call = async |method, params| chromium.call(method, params).await;
        let context =
            call("Target.createBrowserContext", json!({})).await?["browserContextId"].take();
        let no_downloads = json!({ "behavior": "deny", "browserContextId": context });
        call("Browser.setDownloadBehavior", no_downloads).await?;
        let blank = json!({ "url": "about:blank", "browserContextId": context, "width": 1280, "height": 900 });
        let target = call("Target.createTarget", blank).await?["targetId"].take();
        let frame = target.as_str().context("Chromium opened no tab")?;
        let attach = json!({ "targetId": frame, "flatten": true });
        let session = call("Target.attachToTarget", attach).await?["sessionId"].take();
        ensure!(session.is_string(), "Chromium opened no session");

        chromium.session = session;
        for domain in ["Page", "Network", "Runtime", "Log", "Inspector"] {
            chromium
                .call(&format!("{domain}.enable"), json!({}))
                .await?;
        }
        for (method, params) in credentials::before_visit(request) {
            chromium.call(method, params).await?;
        }
        Ok(Self {
            chromium,
            request,
            context,
            page: PageLoad::new(frame),
        })
    }

    /// Waits a while for the page to be `is_ready`. An error is the browser's own: what went wrong
    /// with the site is in the `PageLoad`.
    pub async fn load(
        &mut self,
        selectors: &[String],
        is_ready: impl Fn(&View) -> bool,
    ) -> Result<PageLoad> {
        let deadline = Instant::now() + self.request.timeout;
        let address = json!({ "url": self.request.url.as_str() });
        let navigation = self.chromium.send("Page.navigate", address).await?;
        self.settle(navigation, deadline).await?;
        let settled = Instant::now();
        while self.page.has_ended() && self.page.exchange.failure.is_none() {
            self.page.view = self.look(selectors).await?;
            let patience = match self.page.is_fetching() {
                true => PATIENCE_WHILE_FETCHING,
                false => PATIENCE,
            };
            let is_ready = self.page.view.as_ref().is_some_and(&is_ready);
            let has_no_page = matches!(self.page.exchange.status, Some(204 | 400..));
            // It may have moved on meanwhile, as a challenge does once it is passed.
            if self.page.has_ended() && (is_ready || has_no_page || settled.elapsed() >= patience) {
                break;
            }
            self.settle(navigation, deadline).await?;
        }
        // The visit is over, so what the page does from here on is left out of its record.
        let mut page = std::mem::take(&mut self.page);
        if !page.has_ended() {
            page.exchange.failure = Some(self.timed_out("the page did not load"));
        } else if page.view.is_some() {
            page.source = self.source(page.document.as_deref()).await?;
        }
        Ok(page)
    }

    /// A PNG.
    pub async fn screenshot(&mut self) -> Result<Vec<u8>> {
        let mut call = async |method| self.chromium.call(method, json!({})).await;
        let capture = async {
            // While a navigation hangs there is nothing to picture.
            call("Page.stopLoading").await?;
            call("Page.captureScreenshot").await
        };
        let reply = timeout(SCREENSHOT_TIMEOUT, capture).await.ok();
        let reply = reply.context("the page does not respond")??;
        Ok(BASE64_STANDARD.decode(text(&reply["data"]))?)
    }

    /// A page that was left open would send the site traffic between samples.
    pub async fn close(self) -> Result<()> {
        self.chromium.session = Value::Null;
        let context = json!({ "browserContextId": self.context });
        self.chromium
            .call("Target.disposeBrowserContext", context)
            .await?;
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
                ensure_navigable(&message)?;
            }
            if text(&message["method"]).starts_with("Network.") || loaded_at.is_none() {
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
    async fn look(&mut self, selectors: &[String]) -> Result<Option<View>> {
        let arguments = json!([selectors, QUOTED, FRAME, MOUNT, CAPTCHA]);
        let script = format!("({})(...{arguments})", include_str!("view.js"));
        let question = json!({ "expression": script, "returnByValue": true, "silent": true });
        let view = self.ask("Runtime.evaluate", question).await?["result"]["value"].take();
        ensure!(
            view != "bad selector",
            "an --expect-selector is not a CSS selector; write one such as '#cart' or 'main .price'"
        );
        Ok(serde_json::from_value(view).ok())
    }

    /// The document as it was served, if Chromium has kept it.
    async fn source(&mut self, document: Option<&str>) -> Result<Option<String>> {
        let question = json!({ "requestId": document });
        let reply = self.ask("Network.getResponseBody", question).await?;
        let body = reply["body"].as_str();
        if reply["base64Encoded"] != true {
            return Ok(body.map(str::to_owned));
        }
        let bytes = body.and_then(|body| BASE64_STANDARD.decode(body).ok());
        Ok(bytes.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()))
    }

    /// Null if there is no answer. Events that arrive meanwhile are still seen.
    async fn ask(&mut self, method: &str, question: Value) -> Result<Value> {
        let asked = self.chromium.send(method, question).await?;
        let deadline = Instant::now() + self.request.timeout;
        let frozen = self.timed_out("the page froze, and did not respond");
        while self.page.exchange.failure.is_none() {
            match self.next(deadline).await? {
                Some(mut reply) if reply["id"] == asked => return Ok(reply["result"].take()),
                Some(_) => {}
                None => self.page.exchange.failure = Some(frozen.clone()),
            }
        }
        Ok(Value::Null)
    }

    /// The tab's next message, once the page's record has seen it.
    async fn next(&mut self, until: Instant) -> Result<Option<Value>> {
        let chromium = &mut *self.chromium;
        // A page that floods its console always has another message ready, so no timeout would fire.
        while Instant::now() < until
            && let Ok(message) = timeout_at(until, chromium.receive()).await
        {
            let message = message?;
            if message["sessionId"] != chromium.session {
                continue;
            }
            match text(&message["method"]) {
                // An open alert() would hold the load event back for ever.
                "Page.javascriptDialogOpening" => {
                    let cancel = json!({ "accept": false });
                    chromium.send("Page.handleJavaScriptDialog", cancel).await?;
                }
                "Fetch.requestPaused" => {
                    let resumed = credentials::added_to(&message["params"], self.request);
                    chromium.send("Fetch.continueRequest", resumed).await?;
                }
                method => self.page.observe(method, &message["params"]),
            }
            return Ok(Some(message));
        }
        Ok(None)
    }

    fn timed_out(&self, what: &str) -> Failure {
        Failure::timeout(what, self.request.timeout)
    }
}

/// Some refusals are Chromium's own, and say nothing about the site.
fn ensure_navigable(reply: &Value) -> Result<()> {
    if let Some(problem) = reply["error"]["message"].as_str() {
        anyhow::bail!("Chromium cannot open the URL ({problem}); use --mode http");
    }
    ensure!(
        reply["result"]["errorText"] != "net::ERR_UNSAFE_PORT",
        "Chromium does not connect to that port; use --mode http"
    );
    Ok(())
}
