//! The list of steps that the encoder takes. It depends on no texel, so a GPU can queue it all.

use oxel_shared::compress::etc1s::{Action, Layout, SEGMENTS, Step};

/// How much the encoder searches.
#[derive(Clone, Copy)]
pub struct Effort {
    /// The number of times that the selector codebook doubles to reach its size.
    pub doublings: u32,
    /// The number of blocks that each of those rounds samples for a slot.
    pub samples_per_slot: u32,
    /// The number of rounds that then train on every block, and choose the endpoints again.
    pub refinements: u32,
}

/// The order of the phases of a link. The first two are diagonal neighbours, so each of the last
/// two sees new endpoints on all four sides.
const PHASES: [u32; 4] = [0, 3, 1, 2];

struct Schedule {
    steps: Vec<Step>,
    /// The state after the steps so far.
    state: Step,
}

/// Returns the steps for this many `blocks`, and a selector codebook with this many `slots`.
pub fn steps(blocks: u64, slots: u32, effort: Effort) -> Vec<Step> {
    let state = Step {
        action: Action::Reset,
        counts: Layout::COUNTS,
        slots: SEGMENTS,
        next_slots: slots,
        stride: 1,
        round: 0,
        blocks: blocks as f32,
    };
    let mut schedule =
        Schedule { steps: vec![state], state: Step { next_slots: SEGMENTS, ..state } };
    schedule.push(Action::Update, 0);
    schedule.push(Action::Start, 0);
    schedule.state.counts.reverse();
    schedule.link(Action::Link);
    for halvings in (0..=effort.doublings).rev() {
        let slots = (slots >> halvings).max(1).next_multiple_of(SEGMENTS);
        let stride = blocks / u64::from(slots * effort.samples_per_slot);
        schedule.train(slots, stride.clamp(1, u32::MAX.into()) as u32);
    }
    for _ in 0..effort.refinements {
        schedule.train(slots, 1);
        schedule.link(Action::Relink);
    }
    schedule.state.stride = 1;
    [Action::Census, Action::Limit, Action::Finish]
        .into_iter()
        .for_each(|action| schedule.push(action, 0));
    schedule.steps
}

impl Schedule {
    fn push(&mut self, action: Action, round: u32) {
        self.steps.push(Step { action, round, ..self.state });
    }

    fn link(&mut self, action: Action) {
        self.push(Action::Clear, 0);
        PHASES.into_iter().for_each(|phase| self.push(action, phase));
        self.state.counts.reverse();
    }

    /// Trains the codebook on one block in `stride`, and grows it to this many `slots`.
    fn train(&mut self, slots: u32, stride: u32) {
        self.state = Step { next_slots: slots, stride, ..self.state };
        self.push(Action::Train, self.steps.len() as u32);
        self.push(Action::Update, 0);
        self.state.slots = slots;
    }
}
