//! Runs in a stream of tokens, which has one token for each block or group of blocks.

/// The token of an item that an earlier item's run covers.
pub const IN_RUN: u16 = u16::MAX;
/// The shortest run of predictor symbols or of selectors.
pub const MIN_RUN: usize = 3;

/// Returns the length, less [`MIN_RUN`], of the run that starts at the first of `tokens`.
pub fn stored_length(tokens: &[u16]) -> u32 {
    (1 + tokens[1..].iter().take_while(|&&token| token == IN_RUN).count() - MIN_RUN) as u32
}
