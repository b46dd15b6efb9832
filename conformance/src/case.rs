//! Random inputs. proptest picks and shrinks a [`Case`], and a law draws the rest from its seed.

use anyhow::{Result, anyhow};
use fastrand::Rng;
use prims::{Element, ElementType, Item, Rows};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

/// How hard each law is tried.
#[derive(Clone, Copy, Debug, clap::Args)]
pub struct Settings {
    /// The random cases for each law.
    #[arg(long, default_value_t = 24)]
    pub rounds: u32,
    /// The longest input.
    #[arg(long, default_value_t = 200_000)]
    pub max_len: usize,
    /// Another seed gives other cases.
    #[arg(long, default_value_t = 1)]
    pub seed: u64,
}

/// How the values of an input are distributed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Spread {
    Uniform,
    /// Zeros, extremes, infinities and NaNs.
    Special,
    Few,
    Equal,
    /// Only a run of bits differs.
    Narrow,
    /// As narrow, save for one value.
    Outlier,
    /// Most bits are clear.
    Sparse,
    Rising,
    Falling,
    /// Ordinary numbers near zero.
    Moderate,
}

pub(crate) const SPREADS: [Spread; 10] = {
    use Spread::*;
    [Uniform, Special, Few, Equal, Narrow, Outlier, Sparse, Rising, Falling, Moderate]
};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Case {
    pub len: usize,
    pub spread: Spread,
    pub seed: u64,
}

/// Tries `law` on random cases. `name` gives each law cases of its own.
pub(crate) fn for_all(
    name: &str,
    settings: Settings,
    law: &dyn Fn(Case) -> Result<()>,
) -> Result<()> {
    let seed = name
        .bytes()
        .fold(settings.seed, |seed, byte| Rng::with_seed(seed ^ u64::from(byte)).u64(..));
    let cases = (
        lengths(settings.max_len),
        proptest::sample::select(&SPREADS[..]),
        any::<u64>().no_shrink(),
    );
    let config = Config {
        cases: settings.rounds,
        rng_seed: RngSeed::Fixed(seed),
        max_shrink_iters: 40,
        failure_persistence: None,
        ..Config::default()
    };
    let outcome = TestRunner::new(config)
        .run(&cases.prop_map(|(len, spread, seed)| Case { len, spread, seed }), |case| {
            law(case).map_err(|error| TestCaseError::fail(format!("{error:#}")))
        });
    outcome.map_err(|error| anyhow!("{error}"))
}

/// Planes, tiles and launches hold a power of two times 1, 3, 5 or 9 elements.
fn lengths(most: usize) -> impl Strategy<Value = usize> {
    let factors = proptest::sample::select(&[1usize, 1, 3, 5, 9][..]);
    let near_borders = (2..=most.max(4).ilog2(), factors, 0..3usize)
        .prop_map(move |(bits, factor, step)| ((factor << bits) + step - 1).min(most));
    prop_oneof![1 => 0..3usize, 1 => 0..70usize, 4 => near_borders, 2 => 0..=most]
}

impl Case {
    pub fn rng(&self) -> Rng {
        Rng::with_seed(self.seed)
    }

    pub fn values<T: Element>(&self, rng: &mut Rng) -> Vec<T> {
        values(rng, self.len, self.spread)
    }

    /// Rows that fit the case's length, each a multiple of `grain` long, with gaps or without.
    pub fn rows(&self, rng: &mut Rng, grain: usize) -> Rows {
        let len = up_to(rng, self.len) / grain * grain;
        let stride = len + if rng.bool() { 0 } else { rng.usize(..20) };
        let count = (self.len - len).checked_div(stride).map_or(3, |more| more + 1);
        Rows::new(count - usize::from(rng.usize(..8) == 0), len).with_stride(stride)
    }
}

/// A number up to `most`, as likely to have few digits as many.
pub(crate) fn up_to(rng: &mut Rng, most: usize) -> usize {
    let halvings = rng.u32(..=most.max(1).ilog2());
    rng.usize((most >> halvings) / 2..=most >> halvings)
}

pub(crate) fn random_items<T: Item>(rng: &mut Rng, len: usize) -> Vec<T> {
    let mut items = bytemuck::zeroed_vec(len);
    rng.fill(bytemuck::cast_slice_mut(&mut items));
    items
}

pub(crate) fn values<T: Element>(rng: &mut Rng, len: usize, spread: Spread) -> Vec<T> {
    let moderate = |value| T::nearest(value).pattern();
    patterns(rng, len, spread, T::TYPE, moderate).into_iter().map(T::from_pattern).collect()
}

fn patterns(
    rng: &mut Rng,
    len: usize,
    spread: Spread,
    element: ElementType,
    nearest: fn(f64) -> u64,
) -> Vec<u64> {
    let (top, base) = (element.top_bit(), rng.u64(..));
    let (infinity, one) = (nearest(f64::INFINITY), nearest(1.0));
    let special = [0, 1, one, top - 1, infinity, infinity - 1, infinity.wrapping_add(1)];
    let few: Vec<u64> = random_items(rng, 1 + base as usize % 20);
    let run = element.all_bits() >> rng.u32(..element.bits())
        << if rng.bool() { 0 } else { rng.u32(..element.bits()) };
    let (outlier, step) =
        (rng.usize(..=len), element.all_bits() / len.max(1) as u64 / rng.u64(1..4));
    let pattern = |index: usize| match spread {
        Spread::Uniform => rng.u64(..),
        Spread::Special => special[rng.usize(..special.len())] ^ (top & rng.u64(..)),
        Spread::Few => few[rng.usize(..few.len())],
        Spread::Equal => base,
        Spread::Outlier if index == outlier => !base,
        Spread::Narrow | Spread::Outlier => base ^ (rng.u64(..) & run),
        Spread::Sparse => rng.u64(..) & rng.u64(..) & rng.u64(..),
        Spread::Rising => index as u64 * step.max(1),
        Spread::Falling => !(index as u64 * step.max(1)),
        Spread::Moderate => nearest((rng.f64() + rng.f64() - 1.0) * 120.0),
    };
    (0..len).map(pattern).collect()
}
