//! The host's side of an insertion: launch, read the report, and grow or go back.

use super::insert::{self, *};
use super::plan::{self, MOST_BITS, Plan};
use super::queries::Census;
use super::table::{ROOT_SLOT, SpellingLaunch, TableLaunch};
use crate::call::Call;
use crate::fill;
use crate::launch::launch;
use crate::region::Region;
use crate::tile::Binding;
use core::ops::Range;
use prims_core::{Error, MAX_WORD_LEN, Result};

/// A trie's memory and sizes, whatever its symbols.
#[derive(Debug)]
pub(super) struct Store {
    pub slots: Region,
    /// 64 bits for each slot.
    pub counts: Region,
    /// The bytes in an element of the text.
    pub width: usize,
    pub alphabet: Region,
    pub separator: u32,
    pub max_nodes: u64,
    pub first_bits: u32,
    /// The slots taken in the last generation, and no fewer than are taken in the others.
    pub used: [usize; 2],
    /// No count is above this.
    pub most_count: u64,
}

/// The words of a text that start in a range of it.
struct Batch<'a> {
    text: &'a Region,
    starts: Range<usize>,
}

/// Slots and counts for an empty table.
pub(super) fn empty_table(call: &Call, bits: u32) -> Result<(Region, Region)> {
    let (slots, counts) = (call.cleared(1 << bits)?, call.cleared(2 << bits)?);
    fill::words(call, &slots.part(0..1), ROOT_SLOT);
    Ok((slots, counts.with_width(8)))
}

impl Store {
    pub fn table<'a>(
        &self,
        call: &Call<'a>,
        bind: fn(&Call<'a>, &Region) -> Binding,
    ) -> TableLaunch {
        TableLaunch::new(bind(call, &self.slots), self.first_bits, self.slots.len.ilog2())
    }

    pub fn spelling(&self, call: &Call) -> SpellingLaunch {
        SpellingLaunch::new(call.items(&self.alphabet), self.separator)
    }

    pub fn insert<'a>(&mut self, call: &mut Call, texts: &'a [Region]) -> Result<()> {
        let step = plan::batch_len(call.tuning());
        let batches_of = |text: &'a Region| {
            let len = text.len;
            (0..len)
                .step_by(step)
                .map(move |start| Batch { text, starts: start..len.min(start + step) })
        };
        let batches: Vec<_> = texts.iter().flat_map(batches_of).collect();
        let spans = batches.iter().map(|batch| batch.spans(call).1).max().unwrap_or(0);
        let report = call.scratch(REPORT_WORDS + spans, 4)?;
        for (index, batch) in batches.iter().enumerate() {
            self.most_count += batch.starts.len().div_ceil(2) as u64;
            if let Err(error) = self.insert_batch(call, batch, &report) {
                self.undo(call, &batches[..index], batch, &report)?;
                return Err(error);
            }
        }
        Ok(())
    }

    fn insert_batch(&mut self, call: &mut Call, batch: &Batch, report: &Region) -> Result<()> {
        let (header, mut mode) = (report.part(0..REPORT_WORDS), BEGIN);
        loop {
            fill::words(call, &header, 0);
            self.launch(call, batch, report, mode);
            let header = call.download::<u32>(&header)?;
            self.used[0] += header[USED as usize] as usize;
            if header[TOO_LONG as usize] != 0 {
                return Err(Error::WordTooLong { limit: MAX_WORD_LEN });
            }
            let most_nodes = (self.used[0] + self.used[1]) as u64;
            if most_nodes > self.max_nodes && self.census(call)?.totals.nodes > self.max_nodes {
                return Err(Error::TooManyNodes { limit: self.max_nodes });
            }
            if header[FULL as usize] == 0 {
                return Ok(());
            }
            self.grow(call)?;
            mode = RESUME;
        }
    }

    fn launch(&self, call: &Call, batch: &Batch, report: &Region, mode: u32) {
        let plan = Plan::insertion(call.tuning(), self.width);
        let ((span_len, spans), text) = (batch.spans(call), batch.context());
        let from = text.head() + usize::from(batch.starts.start > 0);
        let generation = self.slots.len >> u32::from(self.slots.len > 1 << self.first_bits);
        let room = plan::most_load(generation).saturating_sub(self.used[0]);
        let carries = self.most_count > u32::MAX.into() || mode > RESUME;
        let [from, to, end, span_len, room] =
            [from, from + batch.starts.len(), text.head() + text.len, span_len, room]
                .map(|size| size as u32);
        launch!(
            call,
            insert::insert,
            spans.div_ceil(plan.cube.units as usize),
            plan.cube,
            self.table(call, Call::atomics),
            call.slice(&self.counts),
            call.slice(report),
            self.spelling(call),
            BatchLaunch::new(
                call.chunks(&text),
                from,
                to,
                end,
                span_len,
                mode,
                carries.into(),
                room
            ),
            plan
        );
    }

    fn grow(&mut self, call: &mut Call) -> Result<()> {
        let len = self.slots.len;
        if len == 1 << MOST_BITS {
            return Err(Error::TooManyNodes { limit: self.census(call)?.totals.nodes });
        }
        let doubled = |old: &Region| {
            let new = call.gpu.allocate(2 * len, old.width)?;
            fill::copy(call, &old.with_width(16), &new.part(0..len).with_width(16));
            fill::words(call, &new.part(len..2 * len), 0);
            Ok::<_, Error>(new)
        };
        (self.slots, self.counts) = (doubled(&self.slots)?, doubled(&self.counts)?);
        self.used = [0, self.used[0] + self.used[1]];
        Ok(())
    }

    /// Subtracts the words that were counted, and removes the nodes that then lead to none.
    fn undo(
        &mut self,
        call: &mut Call,
        whole: &[Batch],
        partial: &Batch,
        report: &Region,
    ) -> Result<()> {
        self.launch(call, partial, report, UNDO_PART);
        whole.iter().for_each(|batch| self.launch(call, batch, report, UNDO_ALL));
        let cube = call.limits().cube(256);
        let cubes = self.slots.len.div_ceil(cube.units as usize);
        launch!(
            call,
            insert::mark_live,
            cubes,
            cube,
            self.table(call, Call::atomics),
            call.items(&self.counts)
        );
        launch!(call, insert::sweep_dead, cubes, cube, self.table(call, Call::items));
        let Census { used, .. } = self.census(call)?;
        self.used = used;
        Ok(())
    }
}

impl Batch<'_> {
    /// The text from the element before the batch to the end of any word that is not too long.
    fn context(&self) -> Region {
        let end = self.text.len.min(self.starts.end + MAX_WORD_LEN + 1);
        self.text.part(self.starts.start.saturating_sub(1)..end)
    }

    /// The length of a span, and how many there are.
    fn spans(&self, call: &Call) -> (usize, usize) {
        let len = plan::span_len(call.tuning(), self.starts.len());
        (len, (self.starts.len() + 16).div_ceil(len))
    }
}
