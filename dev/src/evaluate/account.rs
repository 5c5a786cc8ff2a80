//! Measures `limits` on simulated Codex accounts, whose logs have whole percentages only.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;

use anyhow::Result;
use chrono::{DateTime, Days, NaiveDate, NaiveTime};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::{Distribution, LogNormal};
use serde_json::{Value, json};

use super::{Measure, Target, is_close, tally};
use coalmine::internals::answers::disclosure::Disclosed;
use coalmine::internals::answers::limits::{self, answer::Finding};
use coalmine::internals::judge::change::Class;
use coalmine::internals::logs::simulate::FIXED_LAST_DAY;
use coalmine::internals::store::load::{self, Request};

const DAYS: u64 = 28;
const DAY: f64 = 86_400.0;

/// What happens to an account on a day of its two middle weeks.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Event {
    /// An account: nothing changes
    Nothing,
    /// An account: its limits are cut by a third
    Cut,
    /// An account: the same, with a second machine all along
    SharedCut,
    /// An account: twice the turns, on longer contexts
    HeavierUse,
    /// An account: a plan with half the limits
    NewPlan,
    /// An account: a model that fills them twice as fast for its price
    NewModel,
    /// An account: its windows are reset early
    EarlyReset,
    /// An account: a second machine starts to work between this one's turns
    SecondMachine,
    /// An account: a second machine starts to work during a third of them too
    MachineAtOnce,
}

#[derive(Clone, Copy, Default)]
struct Response {
    at: f64,
    /// `None` on the other machine.
    session: Option<usize>,
    opens_turn: bool,
    /// Fresh input, cached input and output.
    tokens: [f64; 3],
}

/// At gpt-5.4's prices, with cache reads at `read_weight` of theirs.
fn usd([input, cached, output]: [f64; 3], read_weight: f64) -> f64 {
    (2.5 * input + 0.25 * cached * read_weight + 15.0 * output) / 1e6
}

fn around(median: f64, spread: f64, random: &mut ChaCha8Rng) -> f64 {
    LogNormal::new(median.ln(), spread).map_or(median, |law| law.sample(random))
}

/// In order of time, in seconds from the first day. Sessions overlap now and then.
fn work(event: Event, from: f64, random: &mut ChaCha8Rng) -> Vec<Response> {
    let (mut all, usual_turns) = (Vec::new(), random.random_range(4.0..12.0));
    for session in 0..3 * DAYS as usize {
        let mut at = (session / 3) as f64 * DAY + random.random_range(0.3..0.7) * DAY;
        let is_later = at >= from;
        let more = if event == Event::HeavierUse && is_later {
            2.0
        } else {
            1.0
        };
        let is_shared = event == Event::SharedCut
            || (is_later && matches!(event, Event::SecondMachine | Event::MachineAtOnce));
        let is_worked = random.random_bool(if session / 3 % 7 < 5 { 0.8 } else { 0.15 });
        let (turns, mut context) = (around(usual_turns * more, 0.6, random), 15_000.0);
        for _ in 0..turns as usize * usize::from(is_worked) {
            let pause = around(200.0, 1.0, random);
            let elsewhere = |at, random: &mut ChaCha8Rng| Response {
                at,
                tokens: [around(1e5, 0.7, random), 0.0, 0.0],
                ..Response::default()
            };
            all.extend(is_shared.then(|| elsewhere(at + pause / 2.0, random)));
            at += pause;
            let is_at_once =
                is_shared && event == Event::MachineAtOnce && random.random_bool(1.0 / 3.0);
            for step in 0..around(6.0, 0.9, random).ceil() as usize {
                let fresh = around(1500.0, 1.0, random);
                let cached = if step == 0 && pause > 300.0 {
                    0.0
                } else {
                    context
                };
                let own = Response {
                    at: at + around(10.0, 0.8, random),
                    session: Some(session),
                    opens_turn: step == 0,
                    tokens: [fresh + context - cached, cached, around(300.0, 1.0, random)]
                        .map(f64::round),
                };
                all.extend(is_at_once.then_some(Response {
                    session: None,
                    ..own
                }));
                all.push(own);
                at = own.at;
                context = Some(context + fresh)
                    .filter(|size| *size < 120_000.0 * more)
                    .unwrap_or(25_000.0);
            }
        }
    }
    all.sort_by(|a, b| a.at.total_cmp(&b.at));
    all
}

/// Writes its logs, and returns the day of the event. Accounts differ in how much of their limits
/// they use, in how those weigh cache reads, in whether readings lag, and in having a five-hour one.
pub fn simulate(folder: &Path, event: Event, seed: u64) -> Result<NaiveDate> {
    let random = &mut ChaCha8Rng::seed_from_u64(seed);
    let (first_day, day) = (
        FIXED_LAST_DAY - Days::new(DAYS - 1),
        random.random_range(8..21),
    );
    let (from, origin) = (
        day as f64 * DAY,
        first_day.and_time(NaiveTime::MIN).and_utc().timestamp() as f64,
    );
    let (read_weight, lags) = (random.random_range(0.3..1.5), random.random_bool(0.5));
    let ordinary = work(Event::Nothing, from, &mut random.clone());
    let responses = work(event, from, random);
    let week = ordinary
        .iter()
        .map(|own| usd(own.tokens, read_weight))
        .sum::<f64>()
        / 4.0
        / random.random_range(0.3..0.9);
    // Each has its minutes, its size, what is used of it, and its end.
    let mut windows = vec![(300.0, week / 5.0, 0.0, 0.0), (10_080.0, week, 0.0, 0.0)];
    windows.drain(..usize::from(random.random_bool(0.25)));
    let of_days = Vec::from_iter((0..2 * DAYS).map(|_| around(1.0, 0.1, random)));
    let (mut logs, mut was_later) = (BTreeMap::<usize, (String, [f64; 3])>::new(), false);
    for Response {
        at,
        session,
        opens_turn,
        tokens,
    } in responses
    {
        let (is_later, has) = (at >= from, |wanted| event == wanted && at >= from);
        let is_reset = !std::mem::replace(&mut was_later, is_later) && has(Event::EarlyReset);
        let faster = match event {
            Event::Cut | Event::SharedCut if is_later => 1.5,
            // The new model costs twice as much.
            Event::NewModel if is_later => 4.0,
            Event::NewPlan if is_later => 2.0,
            _ => 1.0,
        };
        let mut limits = json!({"limit_id": "codex", "plan_type": if has(Event::NewPlan) { "plus" } else { "pro" }});
        for ((minutes, size, used, end), place) in windows.iter_mut().zip(["primary", "secondary"])
        {
            if at >= *end || is_reset {
                (*used, *end) = (0.0, at + *minutes * 60.0);
            }
            let drawn =
                100.0 * usd(tokens, read_weight) * faster * of_days[(at / DAY) as usize] / *size;
            let shown = (*used + if lags { 0.0 } else { drawn }).floor().min(100.0);
            *used += drawn;
            let resets_at = (origin + *end + random.random_range(0.0..9.0)) as i64;
            limits[place] =
                json!({"used_percent": shown, "window_minutes": minutes, "resets_at": resets_at});
        }
        let Some(session) = session else { continue };
        let (log, total) = logs.entry(session).or_default();
        let is_new = log.is_empty();
        let timestamp = DateTime::from_timestamp_millis(((origin + at) * 1e3) as i64);
        let mut line = |kind: &str, payload: Value| {
            writeln!(
                log,
                "{}",
                json!({"timestamp": timestamp, "type": kind, "payload": payload})
            )
        };
        if is_new {
            line(
                "session_meta",
                json!({"id": format!("session-{session}"), "cwd": "/work/shop", "cli_version": "0.140.0"}),
            )?;
        }
        if opens_turn {
            line("event_msg", json!({"type": "task_started"}))?;
            line(
                "turn_context",
                json!({"model": if has(Event::NewModel) { "gpt-5.5" } else { "gpt-5.4" }}),
            )?;
            line(
                "event_msg",
                json!({"type": "user_message", "message": "please fix the rounding bug in the invoice totals and keep the tests green"}),
            )?;
        }
        let call = json!({"type": "function_call", "name": "update_plan", "arguments": "{}", "call_id": at.to_string()});
        line("response_item", call)?;
        *total = [0, 1, 2].map(|kind| total[kind] + tokens[kind]);
        let usage = |[input, cached, output]: [f64; 3]| json!({"input_tokens": (input + cached) as i64, "cached_input_tokens": cached as i64, "output_tokens": output as i64});
        let info = json!({"total_token_usage": usage(*total), "last_token_usage": usage(tokens)});
        line(
            "event_msg",
            json!({"type": "token_count", "info": info, "rate_limits": limits}),
        )?;
        line(
            "response_item",
            json!({"type": "function_call_output", "call_id": at.to_string(), "output": "Plan updated"}),
        )?;
    }
    std::fs::create_dir_all(folder)?;
    for (session, (log, _)) in logs {
        std::fs::write(folder.join(format!("rollout-{session}.jsonl")), log)?;
    }
    Ok(first_day + Days::new(day))
}

pub fn measure(event: Event, seeds: impl Iterator<Item = u64>) -> Result<Vec<Measure>> {
    tally(seeds, |seed| {
        let folder = tempfile::tempdir()?;
        let day = simulate(folder.path(), event, seed)?;
        let dataset = load::load(&Request::of_paths(vec![folder.path().to_owned()]), &())?;
        let limits = limits::analyse(&Disclosed::new(dataset, false)?)?;
        let changes = limits.changes.iter().map(|own| &own.change);
        let mut blamed = changes.filter(|own| own.is_worse && own.class == Class::ModelSide);
        let answer = limits.allowances[0].answer;
        let found = match event {
            Event::Cut | Event::SharedCut => (
                "found within 3 days",
                Target::AtLeast(0.85),
                blamed.clone().any(|own| is_close(own.since, day)),
            ),
            _ => (
                "blamed on the maker",
                Target::AtMost(0.05),
                blamed.clone().next().is_some(),
            ),
        };
        let has_target = !matches!(event, Event::SharedCut | Event::MachineAtOnce);
        Ok(vec![
            (
                found.0,
                if has_target { found.1 } else { Target::None },
                found.2,
            ),
            (
                "an alert",
                Target::None,
                blamed.any(|own| own.raised_on.is_some()),
            ),
            ("did not fall", Target::None, answer == Finding::DidNotFall),
            ("cannot tell", Target::None, answer == Finding::CannotTell),
        ])
    })
}
