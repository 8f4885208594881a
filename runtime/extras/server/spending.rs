//! Adding up the tokens and dollars that a server reports, and keeping to --budget and AGENT_STEPS.

use crate::at;
use crate::runtime::extras::settings::{Command, settings};
use crate::runtime::extras::{json::number_at, memory};
use crate::runtime::os::{self, Fallible, Kind, fail, locked};
use std::{cell::Cell, sync::Mutex};
use tinyjson::JsonValue;

#[derive(Default)]
struct Usage {
    read: f64,
    cached: f64,
    written: f64,
    dollars: Option<f64>,
}

/// The usage since it was last shown.
static UNREPORTED: Mutex<Option<Usage>> = Mutex::new(None);
/// The dollars spent in the whole run.
static SPENT: Mutex<f64> = Mutex::new(0.0);

/// Adds a reply's `usage`, and returns whether it included a cost.
pub fn count(usage: &JsonValue) -> bool {
    let amount = |path: &[&str]| number_at(usage, path);
    // With the user's own key for the provider, OpenRouter's cost is only its fee.
    let upstream = amount(&["cost_details", "upstream_inference_cost"])
        .filter(|_| at(usage, &["is_byok"]) == Some(&true.into()));
    let sum = |amounts: [Option<f64>; 2]| amounts.into_iter().flatten().reduce(|a, b| a + b);
    let dollars = sum([amount(&["cost"]), upstream]);
    let [read, written] = ["prompt_tokens", "completion_tokens"].map(|name| amount(&[name]));
    if read.or(written).or(dollars).is_some() {
        let mut unreported = locked(&UNREPORTED);
        let total = unreported.get_or_insert_default();
        total.read += read.unwrap_or(0.0);
        total.cached += amount(&["prompt_tokens_details", "cached_tokens"]).unwrap_or(0.0);
        total.written += written.unwrap_or(0.0);
        total.dollars = sum([total.dollars, dollars]);
    }
    *locked(&SPENT) += dollars.unwrap_or(0.0);
    dollars.is_some()
}

/// Shows the usage since the last report.
pub fn report() {
    let Some(Usage { read, cached, written, dollars }) = locked(&UNREPORTED).take() else { return };
    let cached = if cached > 0.0 { format!(" ({cached} cached)") } else { String::new() };
    let cost = dollars.map(|dollars| format!(", {}", in_dollars(dollars))).unwrap_or_default();
    os::trace(&format!("[{read} tokens in{cached}, {written} out{cost}]"));
}

/// Four decimals, or more if a tiny amount needs them.
fn in_dollars(amount: f64) -> String {
    let is_tiny = amount > 0.0 && amount < 0.0001;
    let decimals = if is_tiny { (1.0 - amount.log10().floor()).min(20.0) as usize } else { 4 };
    format!("${amount:.decimals$}")
}

pub fn check_budget() -> Fallible<()> {
    let (spent, budget) = (*locked(&SPENT), settings().dollars);
    if settings().command == Command::Think && spent + 1e-9 >= budget {
        let words = format!("{} has reached the --budget of ${budget}.", in_dollars(spent));
        return fail(Kind::Passing, format!("the cost of {words}"));
    }
    Ok(())
}

// --- What one question and its sub-agents may ask ---

/// So many rows of `ask-each` count as one of AGENT_STEPS.
const ROWS_IN_A_STEP: usize = 20;

thread_local! {
    /// What is left of AGENT_STEPS, counted in rows.
    static ROWS_LEFT: Cell<usize> = const { Cell::new(usize::MAX) };
    pub static SUMMARIES_LEFT: Cell<usize> = const { Cell::new(0) };
}

pub fn renew_allowance() {
    SUMMARIES_LEFT.set(10);
    ROWS_LEFT.set(settings().steps as usize * ROWS_IN_A_STEP);
}

pub fn take_step() -> Fallible<()> {
    if ROWS_LEFT.get() < ROWS_IN_A_STEP {
        let steps = settings().steps;
        let words = format!("stopped after {steps} requests with no answer (AGENT_STEPS).");
        return fail(Kind::Passing, words + " The next question can go on from here.");
    }
    count_rows(ROWS_IN_A_STEP);
    Ok(())
}

pub fn count_rows(rows: usize) {
    ROWS_LEFT.set(ROWS_LEFT.get().saturating_sub(rows));
}

/// Refuses rows that would leave no step for the answer to the question, if there is one.
pub fn check_room_for_rows(rows: usize) -> Fallible<()> {
    let room = ROWS_LEFT.get().saturating_sub(ROWS_IN_A_STEP * memory::depth().min(1));
    let words = format!(
        "There is room for {room} new rows, not {rows}, since {ROWS_IN_A_STEP} count as one of \
        AGENT_STEPS. Nothing was asked. Put several rows in each prompt, or tell the user."
    );
    if rows > room { fail(Kind::Fatal, words) } else { Ok(()) }
}
