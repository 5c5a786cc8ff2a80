//! One cycle record, ours or another tool's, as a row.

use std::sync::Arc;

use chrono::NaiveDate;
use chrono_tz::Tz;

use crate::base::columns::{Interner, Name, Timestamp, input_row};
use crate::base::keys::{KeyMap, combine, key};
use crate::logs::jsonl::{Damage, Dialect, Extract, Json};
use crate::logs::records::names::tagged;
use crate::logs::text::redact::redact;
use crate::store::window;

const NEWEST_SCHEMA: f64 = 1.0;

input_row! {
    pub struct CycleRow {
        timestamp: Timestamp,
        day: NaiveDate,
        label_key: i64,
        ok: bool,
        http_status: Option<i32>,
        response_ms: Option<f64>,
        score: Option<i32>,
        /// Of two copies of a record, the one that has a response time is kept.
        is_bare: bool,
        /// Of its arm, probe and time, which its copies share.
        record_key: i64,
    }
}

input_row! {
    /// The names that many records share. Beside each record they would be two thirds of its size.
    #[derive(Clone)]
    pub struct CycleLabels {
        labelled_key: i64,
        arm: Option<Name>,
        probe: Name,
        source: Option<Name>,
        release: Option<Name>,
        status: Option<Name>,
    }
}

pub struct CycleReader {
    zone: Tz,
    names: Interner,
    probes: Interner,
    labels: KeyMap<Arc<CycleLabels>>,
}

impl CycleReader {
    pub fn new(zone: Tz) -> Self {
        Self {
            zone,
            names: Interner::default(),
            probes: Interner::default(),
            labels: KeyMap::default(),
        }
    }

    fn labels(&mut self, record: Json) -> Result<Arc<CycleLabels>, Damage> {
        let text = |field: &str| {
            let value = record.get(field);
            let number = || value.number().map(|number| number.to_string());
            value.name().map(str::to_owned).or_else(number)
        };
        // A probe may be named by its URL. A release is often a commit hash, which is no secret.
        let probe = text("probe").ok_or(Damage::BadField)?;
        let probe = self
            .probes
            .get(&probe, || tagged(redact(&probe), &probe).into());
        let [arm, source, release, status] = ["arm", "source", "release", "status"]
            .map(|field| text(field).map(|name| self.names.get(&name, || name.as_str().into())));
        let keys = [&arm, &source, &release, &status].map(|name| name.as_deref().map_or(0, key));
        let labelled_key = combine(&[keys[0], key(&probe), keys[1], keys[2], keys[3]]);
        let labels = || {
            Arc::new(CycleLabels {
                labelled_key,
                arm,
                probe,
                source,
                release,
                status,
            })
        };
        let shared = self.labels.entry(labelled_key).or_insert_with(labels);
        Ok(shared.clone())
    }
}

impl Extract for CycleReader {
    /// A record, or the schema version of one that this coalmine is too old to read.
    type Item = Result<(CycleRow, Arc<CycleLabels>), f64>;

    fn dialect(&self) -> Dialect {
        Dialect {
            abridge: None,
            stands_alone: |object| object.get("probe").str().is_some(),
        }
    }

    fn extract(&mut self, record: Json, cycles: &mut Vec<Self::Item>) -> Result<(), Damage> {
        let labels = self.labels(record)?;
        let is_ours = matches!(labels.source.as_deref(), Some("canary" | "synthetics"));
        let version = record.get("schema_version").number();
        if let Some(version) = version.filter(|&version| is_ours && version > NEWEST_SCHEMA) {
            cycles.push(Err(version));
            return Ok(());
        }
        let [timestamp, ok] = record.get_all(["timestamp", "ok"]);
        let timestamp = Timestamp(timestamp.timestamp_ms().ok_or(Damage::NoTimestamp)?);
        let digit = ok.number().filter(|digit| [0.0, 1.0].contains(digit));
        let ok = ok.bool().or(digit.map(|digit| digit == 1.0));
        let ok = ok.ok_or(Damage::BadField)?;
        let number = |field| {
            let value = record.get(field);
            let number = value.number().filter(|number| (0.0..1e12).contains(number));
            // A check that failed often has a word, such as "timeout", where its numbers would be.
            let may_lack = !ok || value.is_null() || value.str() == Some("");
            (number.is_some() || may_lack)
                .then_some(number)
                .ok_or(Damage::BadField)
        };
        let (arm, response_ms) = (labels.arm.as_deref(), number("response_ms")?);
        let cycle = CycleRow {
            record_key: combine(&[arm.map_or(0, key), key(&labels.probe), timestamp.0]),
            timestamp,
            day: window::local(timestamp, self.zone).date(),
            label_key: labels.labelled_key,
            ok,
            http_status: number("http_status")?.map(|status| status as i32),
            response_ms,
            score: record.get("score").number().map(|score| score as i32),
            is_bare: response_ms.is_none(),
        };
        cycles.push(Ok((cycle, labels)));
        Ok(())
    }
}
