//! Buffers whose cell type is chosen when the kernel is compiled, and not by Rust generics.

use cubecl::prelude::*;

/// The type by which a kernel addresses a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Cell {
    Byte,
    Short,
    /// One, two or four `u32`s.
    Words(usize),
    /// An atomic `u32`, which may hold several elements.
    PackedWord,
}

/// What is known of a buffer at compile time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Form {
    pub cell: Cell,
    /// The bytes in an element.
    pub width: usize,
    /// The earlier buffer that this one is, for work in place.
    pub alias: Option<usize>,
}

/// The launch argument for [`Items`](super::Items) and [`Chunks`](super::Chunks).
pub(crate) struct Binding {
    pub buffer: BufferArg,
    pub form: Form,
    pub scalars: [u32; 4],
}

impl Binding {
    /// Makes this the kernel's buffer number `position` again. Binding one memory twice is
    /// undefined on CUDA and HIP.
    pub fn aliasing(self, position: usize) -> Self {
        let form = Form { alias: Some(position), ..self.form };
        Self { buffer: BufferArg::alias(position, self.buffer.len()), form, ..self }
    }

    pub(super) fn register(self, scalars: usize, launcher: &mut KernelLauncher) -> Form {
        let cell_bytes = match self.form.cell {
            Cell::Byte => 1,
            Cell::Short => 2,
            Cell::Words(words) => 4 * words,
            Cell::PackedWord => 4,
        };
        launcher.register_buffer(self.buffer, cell_bytes);
        for &scalar in &self.scalars[..scalars] {
            launcher.register_scalar(scalar);
        }
        self.form
    }
}

impl Form {
    /// Declares the buffer. Its Rust type says `u32`, and each access casts it back to `cell`.
    pub(super) fn declare(&self, builder: &mut KernelBuilder) -> NativeExpand<Box<[u32]>> {
        let argument = BufferCompilationArg { inplace: self.alias };
        match self.cell {
            Cell::Byte => <[u8]>::expand(&argument, builder).expand,
            Cell::Short => <[u16]>::expand(&argument, builder).expand,
            Cell::Words(1) => <[u32]>::expand(&argument, builder).expand,
            Cell::Words(2) => <[Vector<u32, Const<2>>]>::expand(&argument, builder).expand,
            Cell::Words(_) => <[Vector<u32, Const<4>>]>::expand(&argument, builder).expand,
            Cell::PackedWord => <[Atomic<u32>]>::expand(&argument, builder).expand,
        }
        .into()
    }
}

pub(super) fn declare_scalar(builder: &mut KernelBuilder) -> NativeExpand<u32> {
    <u32 as LaunchArg>::expand(&(), builder)
}

/// The cells of a buffer from [`Form::declare`], by the type they were declared with.
#[cube]
pub(super) fn cells<C: CubePrimitive>(buffer: &[u32]) -> &[C] {
    // SAFETY: callers choose `C` by the form that declared the buffer.
    unsafe { buffer.downcast_unchecked::<C>() }
}

/// As [`cells`], for writing.
#[cube]
pub(super) fn cells_mut<C: CubePrimitive>(buffer: &mut [u32]) -> &mut [C] {
    // SAFETY: callers choose `C` by the form that declared the buffer.
    unsafe { buffer.downcast_mut_unchecked::<C>() }
}
