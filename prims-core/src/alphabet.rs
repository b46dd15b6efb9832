//! What makes a word.

use crate::Integer;
use core::hash::Hash;

/// The element type of a trie's text: `u8`, `u16` or `u32`.
pub trait Symbol: Integer + Hash {}
impl Symbol for u8 {}
impl Symbol for u16 {}
impl Symbol for u32 {}

/// Which elements belong to words, and how each is spelt. A word is a maximal run of such
/// elements, and words are ordered by their spelling.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Alphabet<S> {
    kind: Kind<S>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Kind<S> {
    Table(Box<[Option<S>; 256]>),
    Separator(S),
}

impl Alphabet<u8> {
    /// Any table: `spelling` gives each byte's symbol, or `None` for a byte between words.
    pub fn from_fn(spelling: impl Fn(u8) -> Option<u8>) -> Self {
        Self { kind: Kind::Table(Box::new(core::array::from_fn(|byte| spelling(byte as u8)))) }
    }

    /// The ASCII letters, spelt in lower case.
    pub fn ascii_letters() -> Self {
        Self::from_fn(|byte| byte.is_ascii_alphabetic().then(|| byte.to_ascii_lowercase()))
    }

    /// Every byte but ASCII white space (tab to carriage return, and space), so that UTF-8 words
    /// stay whole. Case is kept.
    pub fn tokens() -> Self {
        Self::from_fn(|byte| (!matches!(byte, b'\t'..=b'\r' | b' ')).then_some(byte))
    }
}

impl<S: Symbol> Alphabet<S> {
    /// Every value but `separator`, spelt as itself: for token ids, say.
    pub fn separated_by(separator: S) -> Self {
        Self { kind: Kind::Separator(separator) }
    }

    /// The symbol that `element` stands for, or `None` if it lies between words.
    #[inline]
    pub fn symbol(&self, element: S) -> Option<S> {
        match &self.kind {
            Kind::Table(table) => table[element.pattern() as usize],
            Kind::Separator(separator) => (element != *separator).then_some(element),
        }
    }

    /// The separator, if this alphabet was made by [`separated_by`](Self::separated_by).
    pub fn separator(&self) -> Option<S> {
        match self.kind {
            Kind::Table(_) => None,
            Kind::Separator(separator) => Some(separator),
        }
    }
}
