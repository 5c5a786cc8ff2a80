//! What a simulated history holds, which a reading of it must add up to.

use std::ops::AddAssign;

use serde::Serialize;

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Totals {
    pub responses: u64,
    pub tool_calls: u64,
    pub prompts: u64,
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub cache_write_tokens: u64,
    pub cache_read_tokens: u64,
}

impl AddAssign for Totals {
    fn add_assign(&mut self, other: Self) {
        self.responses += other.responses;
        self.tool_calls += other.tool_calls;
        self.prompts += other.prompts;
        self.input_tokens += other.input_tokens;
        self.output_tokens += other.output_tokens;
        self.cache_write_tokens += other.cache_write_tokens;
        self.cache_read_tokens += other.cache_read_tokens;
    }
}
