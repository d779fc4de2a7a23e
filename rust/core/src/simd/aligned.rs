//! Storage for vectors that are loaded from a slice.

use std::ops::{Deref, DerefMut};

pub(super) const CACHE_LINE_BYTES: usize = 64;

/// Values that start on a cache line. A vector that straddles two lines takes two loads.
pub struct Aligned<T> {
    values: Vec<T>,
    start: usize,
}

impl<T: Copy> Aligned<T> {
    pub fn zeros(len: usize) -> Self
    where
        T: Default,
    {
        Self::filled(len, T::default())
    }

    #[inline(always)]
    pub fn filled(len: usize, value: T) -> Self {
        let spare = CACHE_LINE_BYTES / size_of::<T>();
        let mut values = vec![value; len + spare];
        let start = values.as_ptr().align_offset(CACHE_LINE_BYTES).min(spare);
        values.truncate(start + len);
        Self { values, start }
    }
}

impl<T> Deref for Aligned<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.values[self.start..]
    }
}

impl<T> DerefMut for Aligned<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.values[self.start..]
    }
}
