//! Access to single elements of any width, at any offset.

use super::binding::{cells, cells_mut, declare_scalar};
use super::{Binding, Cell, Form, Register, high_word, join};
use cubecl::prelude::*;

define_size!(pub(crate) ValueWords);

/// An element that is only moved: one, two or four words, as [`define_value`] said.
pub(crate) type Value = Vector<u32, ValueWords>;

/// Two words that make a 64-bit count, low first. They need no 64-bit integers.
pub(crate) type Long = Vector<u32, Const<2>>;

/// The words in the [`Value`] that holds `width` bytes.
pub(crate) fn value_words(width: usize) -> usize {
    width.div_ceil(4).max(1)
}

#[cube]
pub(crate) fn define_value(#[comptime] words: usize) {
    intrinsic!(|scope| scope.register_size::<ValueWords>(words))
}

#[cube]
pub(crate) fn long(low: u32, high: u32) -> Long {
    let mut words = Vector::new(low);
    words.insert(1usize, high);
    words
}

/// A view, by element. Indices are not checked.
#[derive(CubeType)]
pub(crate) struct Items {
    buffer: Box<[u32]>,
    skip: u32,
    #[cube(comptime)]
    pub form: Form,
}

impl LaunchArg for Items {
    type RuntimeArg = Binding;
    type CompilationArg = Form;

    fn register(binding: Binding, launcher: &mut KernelLauncher) -> Form {
        binding.register(1, launcher)
    }

    fn expand(form: &Form, builder: &mut KernelBuilder) -> ItemsExpand {
        ItemsExpand { buffer: form.declare(builder), skip: declare_scalar(builder), form: *form }
    }
}

#[cube]
impl Items {
    /// The bit pattern of an element of up to 8 bytes.
    pub fn get<W: Register>(&self, index: u32) -> W {
        self.pattern::<W>((self.skip + index) as usize)
    }

    /// Element `index`, or element `last` for an index past it.
    pub fn get_up_to<W: Register>(&self, index: u32, last: u32) -> W {
        self.pattern::<W>(min(self.skip + index, self.skip + last) as usize)
    }

    fn pattern<W: Register>(&self, at: usize) -> W {
        let form = comptime!(self.form);
        if comptime!(form.cell == Cell::Byte) {
            W::cast_from(cells::<u8>(&self.buffer)[at])
        } else if comptime!(form.cell == Cell::Short) {
            W::cast_from(cells::<u16>(&self.buffer)[at])
        } else if comptime!(form.cell == Cell::PackedWord) {
            let word = cells::<Atomic<u32>>(&self.buffer)[at / comptime!(4 / form.width)].load();
            W::cast_from((word >> lane_shift(at, form)) & comptime!(lane_mask(form)))
        } else if comptime!(form.width == 4) {
            W::cast_from(self.buffer[at])
        } else {
            let words = cells::<Long>(&self.buffer)[at];
            join::<W>(words.extract(0usize), words.extract(1usize))
        }
    }

    /// Stores a pattern that fits the element.
    pub fn set<W: Register>(&mut self, index: u32, pattern: W) {
        let form = comptime!(self.form);
        let at = (self.skip + index) as usize;
        if comptime!(form.cell == Cell::Byte) {
            cells_mut::<u8>(&mut self.buffer)[at] = u8::cast_from(pattern);
        } else if comptime!(form.cell == Cell::Short) {
            cells_mut::<u16>(&mut self.buffer)[at] = u16::cast_from(pattern);
        } else if comptime!(form.cell == Cell::PackedWord) {
            // Other units may be writing the rest of the word.
            let word = &cells::<Atomic<u32>>(&self.buffer)[at / comptime!(4 / form.width)];
            word.fetch_and(!(comptime!(lane_mask(form)).runtime() << lane_shift(at, form)));
            word.fetch_or(u32::cast_from(pattern) << lane_shift(at, form));
        } else if comptime!(form.width == 4) {
            self.buffer[at] = u32::cast_from(pattern);
        } else {
            self.set_long(index, long(u32::cast_from(pattern), high_word::<W>(pattern)));
        }
    }

    pub fn long(&self, index: u32) -> Long {
        cells::<Long>(&self.buffer)[(self.skip + index) as usize]
    }

    pub fn set_long(&mut self, index: u32, words: Long) {
        let at = (self.skip + index) as usize;
        cells_mut::<Long>(&mut self.buffer)[at] = words;
    }

    pub fn value(&self, index: u32) -> Value {
        if comptime!(self.form.width <= 4) {
            Vector::new(self.get::<u32>(index))
        } else {
            cells::<Value>(&self.buffer)[(self.skip + index) as usize]
        }
    }

    pub fn set_value(&mut self, index: u32, value: Value) {
        if comptime!(self.form.width <= 4) {
            self.set::<u32>(index, u32::cast_from(value));
        } else {
            let at = (self.skip + index) as usize;
            cells_mut::<Value>(&mut self.buffer)[at] = value;
        }
    }

    /// A word of a view that was bound for atomics.
    pub fn atomic(&self, index: u32) -> &Atomic<u32> {
        &cells::<Atomic<u32>>(&self.buffer)[(self.skip + index) as usize]
    }
}

fn lane_mask(form: Form) -> u32 {
    u32::MAX >> (32 - 8 * form.width)
}

#[cube]
fn lane_shift(at: usize, #[comptime] form: Form) -> u32 {
    (at % comptime!(4 / form.width) * comptime!(8 * form.width)) as u32
}
