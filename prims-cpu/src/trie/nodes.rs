//! The nodes of a trie, and a table of its edges that threads add to with one compare-exchange.
//!
//! What a word adds is a *chain* of neighbouring nodes. Only its first is in the table: each of the
//! others is found right after its parent.

use core::hash::BuildHasher;
use core::ops::Range;
use hashbrown::DefaultHashBuilder;
use prims_core::{Error, MAX_NODES, Result};
use rayon::prelude::*;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicU32, AtomicU64, AtomicUsize};

/// The root is nobody's child, so its number also marks an empty slot.
pub const ROOT: u32 = 0;
/// The edge of a node whose chain lost the race for its slot, and so is not in the trie.
const ORPHAN: u64 = u64::MAX;
/// Set in the edge of a node that is not in the table: it continues a chain, or is an orphan.
const CHAINED: u64 = 1 << 63;
const _: () = assert!(2 * MAX_NODES <= CHAINED >> 32);

#[derive(Debug, Default)]
struct Node {
    /// The parent above the symbol.
    edge: AtomicU64,
    count: AtomicU64,
}

#[derive(Debug)]
pub struct Nodes {
    nodes: Vec<Node>,
    /// How many nodes were handed out.
    taken: AtomicUsize,
    orphans: AtomicUsize,
    /// Node numbers by the hash of their edge, at most half full.
    slots: Vec<AtomicU32>,
    hasher: DefaultHashBuilder,
}

/// The state that [`Nodes::restore`] returns to.
#[derive(Clone, Copy)]
pub struct Checkpoint {
    taken: usize,
    orphans: usize,
}

fn edge(parent: u32, symbol: u32) -> u64 {
    u64::from(parent) << 32 | u64::from(symbol)
}

impl Nodes {
    pub fn new(capacity: usize) -> Result<Self> {
        let mut nodes = Self {
            nodes: Vec::new(),
            taken: 1.into(),
            orphans: 0.into(),
            slots: Vec::new(),
            hasher: DefaultHashBuilder::default(),
        };
        nodes.resize(capacity.max(2).next_power_of_two(), 1)?;
        Ok(nodes)
    }

    /// The nodes in the trie, the root included.
    pub fn len(&self) -> usize {
        self.taken() - self.orphans.load(Relaxed)
    }

    /// Node numbers are below this.
    pub fn taken(&self) -> usize {
        self.taken.load(Relaxed)
    }

    /// How often the word that ends at `node` was inserted.
    pub fn count(&self, node: u32) -> &AtomicU64 {
        &self.nodes[node as usize].count
    }

    /// The nodes from `node` up to a child of the root, each with the symbol that leads to it.
    pub fn path(&self, mut node: u32) -> impl Iterator<Item = (u32, u32)> {
        core::iter::from_fn(move || {
            let edge = self.edge(node) & !CHAINED;
            (node != ROOT)
                .then(|| (core::mem::replace(&mut node, (edge >> 32) as u32), edge as u32))
        })
    }

    pub fn child(&self, parent: u32, symbol: u32) -> Option<u32> {
        let edge = edge(parent, symbol);
        let next = self.nodes.get(parent as usize + 1);
        if next.is_some_and(|next| next.edge.load(Relaxed) == edge | CHAINED) {
            return Some(parent + 1);
        }
        let occupants = self.probe(edge).map(|slot| slot.load(Acquire));
        occupants.take_while(|&node| node != ROOT).find(|&node| self.edge(node) == edge)
    }

    /// The node at the end of a path of `symbols`, made if it is missing, or `None` if the nodes have
    /// run out.
    pub fn end_of(&self, mut symbols: impl ExactSizeIterator<Item = u32> + Clone) -> Option<u32> {
        let mut node = ROOT;
        while let Some(symbol) = symbols.next() {
            node = match self.child(node, symbol) {
                Some(child) => child,
                None => {
                    let chain = self.chain(edge(node, symbol), symbols.clone())?;
                    let winner = self.link(chain.start as u32);
                    if winner == chain.start as u32 {
                        return Some(chain.end as u32 - 1);
                    }
                    self.orphans.fetch_add(chain.len(), Relaxed);
                    self.nodes[chain].iter().for_each(|node| node.edge.store(ORPHAN, Relaxed));
                    winner
                }
            };
        }
        Some(node)
    }

    /// Takes a node for the edge `first`, and one for each symbol that follows it.
    fn chain(&self, first: u64, rest: impl ExactSizeIterator<Item = u32>) -> Option<Range<usize>> {
        let len = 1 + rest.len();
        let end = |start| Some(start + len).filter(|&end| end <= self.nodes.len());
        let start = self.taken.fetch_update(Relaxed, Relaxed, end).ok()?;
        let chained =
            rest.zip(start as u32..).map(|(symbol, parent)| edge(parent, symbol) | CHAINED);
        for (node, edge) in self.nodes[start..].iter().zip([first].into_iter().chain(chained)) {
            node.edge.store(edge, Relaxed);
        }
        Some(start..start + len)
    }

    pub fn grow(&mut self) -> Result<()> {
        self.resize(2 * self.nodes.len(), self.taken())
    }

    pub fn checkpoint(&self) -> Checkpoint {
        Checkpoint { taken: self.taken(), orphans: self.orphans.load(Relaxed) }
    }

    /// Removes the nodes made since `checkpoint`. None of them may have been counted.
    pub fn restore(&mut self, checkpoint: Checkpoint) {
        self.orphans = checkpoint.orphans.into();
        self.nodes[checkpoint.taken..].fill_with(Node::default);
        self.relink(checkpoint.taken);
    }

    fn edge(&self, node: u32) -> u64 {
        self.nodes[node as usize].edge.load(Relaxed)
    }

    fn probe(&self, edge: u64) -> impl Iterator<Item = &AtomicU32> {
        let home = self.hasher.hash_one(edge) as usize & (self.slots.len() - 1);
        self.slots[home..].iter().chain(&self.slots[..home])
    }

    /// Puts `node` in the table, unless one with its edge is there. Returns the one that is.
    fn link(&self, node: u32) -> u32 {
        let edge = self.edge(node);
        let claim = |slot: &AtomicU32| match slot.compare_exchange(ROOT, node, AcqRel, Acquire) {
            Ok(_) => Some(node),
            Err(other) => (self.edge(other) == edge).then_some(other),
        };
        self.probe(edge).find_map(claim).expect("half of the slots are empty")
    }

    fn resize(&mut self, capacity: usize, taken: usize) -> Result<()> {
        let out_of_memory = |error: std::collections::TryReserveError| Error::OutOfMemory {
            bytes: (capacity * (size_of::<Node>() + 2 * size_of::<u32>())) as u64,
            reason: error.to_string(),
        };
        self.nodes.try_reserve_exact(capacity - self.nodes.len()).map_err(out_of_memory)?;
        self.slots.try_reserve_exact(2 * capacity - self.slots.len()).map_err(out_of_memory)?;
        self.nodes.resize_with(capacity, Node::default);
        self.slots.resize_with(2 * capacity, AtomicU32::default);
        self.relink(taken);
        Ok(())
    }

    /// Rebuilds the table from the first `taken` nodes.
    fn relink(&mut self, taken: usize) {
        self.taken = taken.into();
        self.slots.fill_with(AtomicU32::default);
        let linked =
            (1..taken as u32).into_par_iter().filter(|&node| self.edge(node) & CHAINED == 0);
        linked.for_each(|node| _ = self.link(node));
    }
}
