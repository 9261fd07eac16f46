//! The happens-before order of a launch, as PTX's memory model defines it.
//!
//! One clock ticks at each synchronisation, and an access is stamped with its thread and the time.
//! A block barrier or a whole warp's barrier then only stores a time. Everything else that a thread
//! has synchronised with is a node in a graph, which never changes once it is made. A release or an
//! acquire therefore takes constant time, where a vector clock would need an entry for each thread.
//! The graph is searched only when two accesses conflict and no barrier orders them.

use std::collections::HashMap;
use std::sync::atomic::Ordering::{self, AcqRel, Acquire, Release, SeqCst};

use oxel_std::machine::Scope;
use oxel_std::warp::WARP_SIZE;

use crate::RESIDENT_BLOCKS;
use crate::position::ThreadId;

pub type Time = u64;

/// Who made an access, and when.
#[derive(Clone, Copy)]
pub struct Stamp {
    pub time: Time,
    /// The block's linear index in the grid.
    pub block: u32,
    pub rank: u16,
}

/// A set of accesses, as the index of a [`Node`]. The default is the empty set.
#[derive(Clone, Copy, Default, PartialEq)]
struct Known(u32);

/// The union of two sets and of some threads' own past.
#[derive(Default)]
struct Node {
    parents: [Known; 2],
    past: Past,
    /// The time at which the node was made. It holds no later access.
    made: Time,
    /// The number of the latest search that visited the node.
    search: u64,
}

/// The accesses that some lanes of a warp made before `time`, and those that barriers order before.
#[derive(Clone, Copy, Default)]
struct Past {
    block: u32,
    warp: u32,
    lanes: u32,
    time: Time,
    warp_barrier: Time,
    block_barrier: Time,
}

impl Past {
    #[inline]
    fn holds(&self, Stamp { time, block, rank }: Stamp) -> bool {
        let (warp, lane) = (u32::from(rank) / WARP_SIZE, u32::from(rank) % WARP_SIZE);
        let is_in_lanes = self.lanes >> lane & 1 == 1 && time < self.time;
        let is_in_warp = warp == self.warp && (time < self.warp_barrier || is_in_lanes);
        block == self.block && (time < self.block_barrier || is_in_warp)
    }
}

/// A set for each of the two scopes that differ within a launch.
#[derive(Clone, Copy, Default)]
struct Scoped {
    block: Known,
    device: Known,
}

#[derive(Clone, Copy, Default)]
struct ThreadOrder {
    /// What happens before the thread's next access, besides its [`Past`].
    known: Known,
    /// What the thread's latest fences have covered. Its atomic writes release that.
    fenced: Scoped,
    /// What the thread's atomic reads have observed. Its next fence acquires that.
    observed: Scoped,
}

#[derive(Default)]
struct BlockOrder {
    barrier: Time,
    warp_barriers: [Time; WARP_SIZE as usize],
    threads: Vec<ThreadOrder>,
    /// Whether another block may come to be ordered after some of this one's accesses.
    has_released: bool,
    /// The number of grid barriers that the block has arrived at.
    arrivals: usize,
}

/// What has been released at an address.
#[derive(Default)]
struct Released {
    device: Known,
    /// For each slot, a block and what it has released to its own threads.
    in_block: [(u32, Known); RESIDENT_BLOCKS as usize],
}

/// Identifies the memory of an atomic operation: its address, and the slot whose memory it is.
pub type Location = (u64, Option<usize>);

pub struct Order {
    now: Time,
    blocks: [BlockOrder; RESIDENT_BLOCKS as usize],
    nodes: Vec<Node>,
    released: HashMap<Location, Released>,
    /// The counter of the grid barrier, if the launch has one.
    grid_counter: Option<Location>,
    /// What has been released at each grid barrier. On the counter itself, a slow block would also
    /// acquire what a fast one releases at the next barrier, and that would hide a race between
    /// them.
    grid_barriers: Vec<Known>,
    searches: u64,
    stack: Vec<Known>,
    /// The results of recent searches: a set, and a part of it.
    found: [(Known, Past); 8],
}

impl Order {
    pub fn new(grid_counter: Option<u64>) -> Self {
        Self {
            now: 0,
            blocks: Default::default(),
            nodes: vec![Node::default()],
            released: HashMap::new(),
            grid_counter: grid_counter.map(|address| (address, None)),
            grid_barriers: Vec::new(),
            searches: 0,
            stack: Vec::new(),
            found: Default::default(),
        }
    }

    #[inline]
    pub fn stamp(&self, thread: ThreadId) -> Stamp {
        Stamp { time: self.now, block: thread.block, rank: thread.rank as u16 }
    }

    /// Returns the time of the latest barrier, or the start, of the block in `slot`.
    #[inline]
    pub fn barrier(&self, slot: usize) -> Time {
        self.blocks[slot].barrier
    }

    pub fn has_released(&self, slot: usize) -> bool {
        self.blocks[slot].has_released
    }

    /// Returns whether `access` happens before whatever `thread` does next.
    #[inline]
    pub fn is_before(&mut self, access: Stamp, thread: ThreadId) -> bool {
        let own = Past { time: Time::MAX, ..self.past(thread, 1 << (thread.rank % WARP_SIZE)) };
        own.holds(access) || self.search(self.thread(thread).known, access)
    }

    fn search(&mut self, known: Known, access: Stamp) -> bool {
        let recent = &mut self.found[access.block as usize % 8];
        if recent.0 == known && recent.1.holds(access) {
            return true;
        }
        self.searches += 1;
        self.stack.clear();
        self.stack.push(known);
        while let Some(Known(index)) = self.stack.pop() {
            let node = &mut self.nodes[index as usize];
            if node.made <= access.time || node.search == self.searches {
                continue;
            }
            if node.past.holds(access) {
                *recent = (known, node.past);
                return true;
            }
            node.search = self.searches;
            self.stack.extend(node.parents);
        }
        false
    }

    pub fn start_block(&mut self, slot: usize, threads: usize) {
        self.now += 1;
        let block = &mut self.blocks[slot];
        block.barrier = self.now;
        block.has_released = false;
        block.threads.clear();
        block.threads.resize(threads, ThreadOrder::default());
    }

    pub fn sync_block(&mut self, slot: usize) {
        self.now += 1;
        self.blocks[slot].barrier = self.now;
        let ranks = 0..self.blocks[slot].threads.len();
        self.share(slot, ranks, None);
    }

    /// Synchronises `lanes` of the warp that `thread` is in.
    pub fn sync_warp(&mut self, thread: ThreadId, lanes: u32) {
        self.now += 1;
        let warp = (thread.rank / WARP_SIZE) as usize;
        let block = &mut self.blocks[thread.slot];
        let ranks = warp * WARP_SIZE as usize..block.threads.len().min((warp + 1) * 32);
        let is_whole = lanes.count_ones() as usize == ranks.len();
        if is_whole {
            block.warp_barriers[warp] = self.now;
        }
        let past = (!is_whole).then(|| self.past(thread, lanes));
        self.share(thread.slot, ranks.filter(move |rank| lanes >> (rank % 32) & 1 == 1), past);
    }

    /// Gives each of the threads `past` and all that any of them knows.
    fn share(
        &mut self,
        slot: usize,
        ranks: impl Iterator<Item = usize> + Clone,
        past: Option<Past>,
    ) {
        let mut all = Known::default();
        for rank in ranks.clone() {
            all = self.union(all, self.blocks[slot].threads[rank].known);
        }
        if let Some(past) = past {
            all = self.add([all, Known::default()], past);
        }
        ranks.for_each(|rank| self.blocks[slot].threads[rank].known = all);
    }

    pub fn fence(&mut self, thread: ThreadId, scope: Scope) {
        self.acquire_observed(thread, scope);
        let all = self.snapshot(thread);
        let fenced = &mut self.thread_mut(thread).fenced;
        fenced.block = all;
        if scope != Scope::Block {
            fenced.device = all;
        }
    }

    fn acquire_observed(&mut self, thread: ThreadId, scope: Scope) {
        let observed = self.thread(thread).observed;
        self.acquire(thread, observed.block);
        if scope != Scope::Block {
            self.acquire(thread, observed.device);
        }
    }

    fn acquire(&mut self, thread: ThreadId, more: Known) {
        self.thread_mut(thread).known = self.union(self.thread(thread).known, more);
    }

    /// Applies the read of an atomic operation.
    pub fn read_atomic(&mut self, thread: ThreadId, at: Location, scope: Scope, order: Ordering) {
        if Some(at) == self.grid_counter && order == Acquire {
            let barrier = self.blocks[thread.slot].arrivals - 1;
            return self.acquire(thread, self.grid_barriers[barrier]);
        }
        let Some(released) = self.released.get(&at) else { return };
        let (block, in_block) = released.in_block[thread.slot];
        let read = Scoped {
            block: if block == thread.block { in_block } else { Known::default() },
            device: if scope == Scope::Block { Known::default() } else { released.device },
        };
        if matches!(order, Acquire | AcqRel | SeqCst) {
            self.acquire(thread, read.block);
            self.acquire(thread, read.device);
        } else {
            self.thread_mut(thread).observed = self.unions(self.thread(thread).observed, read);
        }
    }

    /// Applies the write of an atomic operation. One that also `reads` passes on what was released
    /// before it, and a store does not.
    pub fn write_atomic(
        &mut self,
        thread: ThreadId,
        at: Location,
        (scope, order): (Scope, Ordering),
        reads: bool,
    ) {
        if Some(at) == self.grid_counter {
            return self.arrive(thread);
        }
        let mut new = self.thread(thread).fenced;
        if matches!(order, Release | AcqRel | SeqCst) {
            let all = self.snapshot(thread);
            new = Scoped { block: all, device: all };
        }
        if scope == Scope::Block {
            new.device = Known::default();
        }
        if !reads {
            self.released.remove(&at);
        }
        if new.block == Known::default() {
            return;
        }
        self.blocks[thread.slot].has_released |= new.device != Known::default();
        let mut released = self.released.remove(&at).unwrap_or_default();
        let (block, in_block) = released.in_block[thread.slot];
        let block = if block == thread.block { in_block } else { Known::default() };
        let all = self.unions(Scoped { block, device: released.device }, new);
        released.device = all.device;
        released.in_block[thread.slot] = (thread.block, all.block);
        self.released.insert(at, released);
    }

    fn arrive(&mut self, thread: ThreadId) {
        let block = &mut self.blocks[thread.slot];
        let barrier = block.arrivals;
        block.arrivals += 1;
        block.has_released = true;
        self.grid_barriers.resize(self.grid_barriers.len().max(barrier + 1), Known::default());
        let own = self.snapshot(thread);
        self.grid_barriers[barrier] = self.union(self.grid_barriers[barrier], own);
    }

    /// Returns everything that happens before the thread's next access.
    fn snapshot(&mut self, thread: ThreadId) -> Known {
        self.now += 1;
        let past = self.past(thread, 1 << (thread.rank % WARP_SIZE));
        self.add([self.thread(thread).known, Known::default()], past)
    }

    #[inline]
    fn past(&self, thread: ThreadId, lanes: u32) -> Past {
        let block = &self.blocks[thread.slot];
        let warp = thread.rank / WARP_SIZE;
        Past {
            block: thread.block,
            warp,
            lanes,
            time: self.now,
            warp_barrier: block.warp_barriers[warp as usize],
            block_barrier: block.barrier,
        }
    }

    #[inline]
    fn thread(&self, thread: ThreadId) -> &ThreadOrder {
        &self.blocks[thread.slot].threads[thread.rank as usize]
    }

    fn thread_mut(&mut self, thread: ThreadId) -> &mut ThreadOrder {
        &mut self.blocks[thread.slot].threads[thread.rank as usize]
    }

    fn unions(&mut self, a: Scoped, b: Scoped) -> Scoped {
        Scoped { block: self.union(a.block, b.block), device: self.union(a.device, b.device) }
    }

    /// Makes no node if one set plainly holds the other, so that a spinning thread adds none.
    fn union(&mut self, a: Known, b: Known) -> Known {
        let (older, newer) = if a.0 < b.0 { (a, b) } else { (b, a) };
        let is_part = |of: Known| self.nodes[of.0 as usize].parents.contains(&older);
        let parents = self.nodes[newer.0 as usize].parents;
        if older == Known::default()
            || older == newer
            || is_part(newer)
            || parents.into_iter().any(is_part)
        {
            return newer;
        }
        self.add([older, newer], Past::default())
    }

    fn add(&mut self, parents: [Known; 2], past: Past) -> Known {
        self.nodes.push(Node { parents, past, made: self.now, search: 0 });
        Known(u32::try_from(self.nodes.len() - 1).expect("memory runs out long before 2³² nodes"))
    }
}
