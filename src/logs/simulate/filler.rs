//! Text for simulated logs, already escaped for JSON.

use std::sync::LazyLock;

use rand::seq::IndexedRandom;
use rand::{Rng, RngExt};
use rand_distr::StandardNormal;

use crate::logs::text::prompt::Task;

const POOL_BYTES: usize = 400_000;

/// Escapes cost a parser time, so this has as many as source code does.
static CODE: LazyLock<String> = LazyLock::new(|| {
    pool(concat!(
        r#"func (s *Store) Load(ctx context.Context, id string) (*Order, error) {\n"#,
        r#"\trow := s.db.QueryRowContext(ctx, \"select total, status from orders where id = $1\", id)\n"#,
        r#"\tif err := row.Scan(&order.Total, &order.Status); err != nil {\n"#,
        r#"\t\treturn nil, fmt.Errorf(\"load order %s: %w\", id, err)\n\t}\n"#,
        r#"\t// Totals are kept in cents, so nothing is rounded on the way out.\n\treturn order, nil\n}\n\n"#,
    ))
});
static PROSE: LazyLock<String> = LazyLock::new(|| {
    pool(
        "The handler reads the order from the store and checks its status before the total is computed. ",
    )
});
static SIGNATURE: LazyLock<String> =
    LazyLock::new(|| pool("EqQBCkYIChgCKkA3c2ltdWxhdGVkIHNpZ25hdHVyZQ7"));

fn pool(unit: &str) -> String {
    unit.repeat(POOL_BYTES / unit.len())
}

fn take(pool: &'static str, bytes: usize) -> &'static str {
    pool[..bytes.min(pool.len())].trim_end_matches('\\')
}

pub fn code(bytes: usize) -> &'static str {
    take(&CODE, bytes)
}

pub fn prose(bytes: usize) -> &'static str {
    take(&PROSE, bytes)
}

pub fn signature(bytes: usize) -> &'static str {
    take(&SIGNATURE, bytes)
}

/// A size with this mean, and a long tail of this spread in logs.
pub fn skewed(mean: f64, spread: f64, random: &mut impl Rng) -> usize {
    let draw: f64 = random.sample(StandardNormal);
    (mean * (spread * draw - spread * spread / 2.0).exp()).round() as usize
}

pub fn one_of(choices: &[&'static str], random: &mut impl Rng) -> &'static str {
    choices.choose(random).copied().unwrap_or_default()
}

pub fn prompt(task: Task, random: &mut impl Rng) -> String {
    let subjects = [
        "the order store",
        "the checkout flow",
        "the retry logic",
        "the CSV import",
        "the session cache",
    ];
    // People do not always say what kind of work they want.
    let forms: &[_] = match task {
        _ if random.random_bool(0.1) => &[
            "Next up is {}, same as we discussed",
            "Over to {} now, as in the ticket",
        ],
        Task::Question => &[
            "How does {} handle a timeout?",
            "Can you explain what {} does on startup?",
        ],
        Task::Review => &[
            "Review my changes to {} before I merge",
            "Please look over {} for anything risky",
        ],
        Task::Fix => &[
            "Fix the failing test in {}",
            "There is a bug in {} when the list is empty",
        ],
        Task::Build | Task::Other => &[
            "Add pagination to {} and cover it with a test",
            "Let's refactor {} to take a config",
        ],
    };
    one_of(forms, random).replace("{}", one_of(&subjects, random))
}

pub const FRUSTRATION: &[&str] = &[
    "That's not what I asked for.",
    "I already told you not to touch the schema.",
    "Ugh, you broke the build.",
];
pub const LOOPS: &[&str] = &[
    "Oh wait, that is the wrong file.",
    "Let me try again with the other import.",
    "Actually, the test needs a fixture.",
];
pub const ADMISSIONS: &[&str] = &[
    "You're right, I skipped the migration.",
    "My mistake, that flag does not exist.",
];
pub const SHORTCUTS: &[&str] = &[
    "The simplest option is to skip the check.",
    "I'll add a workaround in the caller.",
];
pub const STOPS: &[&str] = &[
    "This is a good stopping point.",
    "Should I continue with the other files?",
];
