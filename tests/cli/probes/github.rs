//! A stand-in for GitHub's REST API, as its documentation describes the calls for issues.

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::server::{Reply, Request, Server, reply};

pub const TOKEN: &str = "hush-token";
/// A prefix, as on GitHub Enterprise Server.
pub const API: &str = "/api/v3";
/// Far below what the client asks for, so that paging is exercised.
const PAGE_SIZE: usize = 2;

pub enum Fault {
    /// Refuses with this status and a `retry-after` of so many seconds.
    RateLimit(u16, u64),
    /// Answers 500 and does nothing.
    Error,
    /// Does what was asked, and answers 500 all the same.
    ErrorAfterwards,
}

#[derive(Default)]
pub struct Repository {
    pub issues: Vec<Value>,
    pub labels: Vec<Value>,
    /// Each strikes the next request that starts like this, such as "POST /issues".
    pub faults: Vec<(&'static str, Fault)>,
    /// Whose token it is: a person's, or with `[bot]` an app's. Empty for that of Actions.
    pub account: &'static str,
    pub asked_too_soon: bool,
    limited_until: Option<Instant>,
}

pub struct GitHub {
    pub server: Server,
    repository: Arc<Mutex<Repository>>,
}

impl GitHub {
    pub fn start() -> Self {
        let repository = Arc::<Mutex<Repository>>::default();
        let shared = repository.clone();
        Self {
            server: Server::start(move |request| shared.lock().unwrap().answer(request)),
            repository,
        }
    }

    pub fn repository(&self) -> MutexGuard<'_, Repository> {
        self.repository.lock().unwrap()
    }
}

fn refusal(status: u16, message: &str) -> Reply {
    reply(status, json!({"message": message}).to_string())
}

impl Repository {
    pub fn add(&mut self, mut issue: Value) -> Value {
        issue["number"] = json!(self.issues.len() + 1);
        (issue["state"], issue["comments"]) = (json!("open"), json!(0));
        if issue["user"].is_null() {
            issue["user"] = json!({"login": self.login()});
        }
        self.issues.push(issue.clone());
        issue
    }

    fn login(&self) -> &str {
        match self.account {
            "" => "github-actions[bot]",
            account => account,
        }
    }

    fn answer(&mut self, request: &Request) -> Reply {
        if request.header("user-agent").is_none() {
            return refusal(403, "Missing User-Agent");
        }
        if request.header("authorization") != Some(&format!("Bearer {TOKEN}")) {
            return refusal(
                401,
                &format!("Bad credentials: {:?}", request.header("authorization")),
            );
        }
        let account = json!({"login": self.login()});
        match request.target.as_str() {
            "/api/v3/user" if self.login().ends_with("[bot]") => {
                return refusal(403, "Resource not accessible by integration");
            }
            "/api/v3/user" => return reply(200, account.to_string()),
            "/api/graphql" if !self.account.is_empty() => {
                return reply(200, json!({"data": {"viewer": account}}).to_string());
            }
            _ => {}
        }
        // Links to later pages name the repository by its id.
        let prefixes = ["/repos/team/shop", "/repositories/42"].map(|name| format!("{API}{name}"));
        let Some(path) = prefixes
            .iter()
            .find_map(|prefix| request.target.strip_prefix(prefix))
        else {
            return refusal(404, "Not Found");
        };
        self.asked_too_soon |= self
            .limited_until
            .is_some_and(|until| Instant::now() < until);
        let call = format!("{} {path}", request.method);
        let due = self
            .faults
            .iter()
            .position(|(start, _)| call.starts_with(start));
        match due.map(|index| self.faults.remove(index).1) {
            None => self.act(request, path),
            Some(Fault::RateLimit(status, seconds)) => {
                self.limited_until = Some(Instant::now() + Duration::from_secs(seconds));
                refusal(status, "Slow down").with("Retry-After", &seconds.to_string())
            }
            Some(Fault::Error) => refusal(500, "Server Error"),
            Some(Fault::ErrorAfterwards) => {
                self.act(request, path);
                refusal(500, "Server Error")
            }
        }
    }

    fn act(&mut self, request: &Request, path: &str) -> Reply {
        let sent: Value = serde_json::from_str(&request.body).unwrap_or_default();
        let length = |field: &str| sent[field].as_str().map_or(0, |text| text.chars().count());
        if length("body") > 65_536 || length("title") > 256 {
            return refusal(422, "Validation Failed");
        }
        let (path, query) = path.split_once('?').unwrap_or((path, ""));
        let index = |number: &str| number.parse::<usize>().unwrap() - 1;
        match (
            request.method.as_str(),
            &path.split('/').skip(1).collect::<Vec<_>>()[..],
        ) {
            ("GET", ["issues"]) => self.list(query, request.header("host").unwrap()),
            ("POST", ["labels"]) if self.labels.contains(&sent["name"]) => {
                refusal(422, "Validation Failed")
            }
            ("POST", ["labels"]) => {
                self.labels.push(sent["name"].clone());
                reply(201, sent.to_string())
            }
            ("POST", ["issues"]) if !self.labels.contains(&sent["labels"][0]) => {
                refusal(422, "No such label")
            }
            ("POST", ["issues"]) => reply(201, self.add(sent).to_string()),
            ("PATCH", ["issues", number]) => {
                self.issues[index(number)]["state"] = sent["state"].clone();
                self.issues[index(number)]["closed_at"] =
                    json!((sent["state"] == "closed").then(chrono::Utc::now));
                reply(200, self.issues[index(number)].to_string())
            }
            ("POST", ["issues", number, "comments"]) => {
                let comments = &mut self.issues[index(number)]["comments"];
                *comments = json!(comments.as_u64().unwrap() + 1);
                reply(201, sent.to_string())
            }
            _ => refusal(404, "Not Found"),
        }
    }

    /// Newest first, pull requests included.
    fn list(&self, query: &str, host: &str) -> Reply {
        let page = query
            .split('&')
            .find_map(|pair| pair.strip_prefix("page="))
            .map_or(1, |page| page.parse().unwrap());
        let state = if query.contains("state=closed") {
            "closed"
        } else {
            "open"
        };
        let open: Vec<_> = self
            .issues
            .iter()
            .rev()
            .filter(|issue| issue["state"] == state)
            .collect();
        let answer = reply(
            200,
            json!(open.chunks(PAGE_SIZE).nth(page - 1).unwrap_or_default()).to_string(),
        );
        let link = |page, relation| {
            format!(
                "<http://{host}{API}/repositories/42/issues?state={state}&page={page}>; rel=\"{relation}\""
            )
        };
        match open.len() > page * PAGE_SIZE {
            true => answer.with(
                "Link",
                &format!("{}, {}", link(1, "first"), link(page + 1, "next")),
            ),
            false => answer.with("Link", &link(1, "first")),
        }
    }
}
