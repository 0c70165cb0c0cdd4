//! Small operations on vectors.

/// Writes an element that is in the vector or just past its end.
pub(crate) fn put<T>(vector: &mut Vec<T>, index: u32, value: T) {
    match vector.get_mut(index as usize) {
        Some(place) => *place = value,
        None => vector.push(value),
    }
}

/// An element of a vector that grows on demand.
pub(crate) fn grown<T: Clone + Default>(vector: &mut Vec<T>, index: u32) -> &mut T {
    if vector.len() <= index as usize {
        vector.resize(index as usize + 1, T::default());
    }
    &mut vector[index as usize]
}

/// Frees a list that has grown large and is not in use.
pub(crate) fn trim<T>(list: &mut Vec<T>) {
    if list.capacity() > 1 << 16 && list.len() < list.capacity() / 8 {
        list.shrink_to_fit();
    }
}

/// Adds to a list whose order and repeats mean nothing, and which should have at most `distinct`
/// different entries. A list well past that drops its repeats rather than grow, so no number of
/// edits between two steps makes it outgrow the world.
#[inline]
pub(crate) fn push_bounded<T: Ord>(list: &mut Vec<T>, entry: T, distinct: usize) {
    if list.len() == list.capacity() && list.len() > 2 * distinct {
        list.sort_unstable();
        list.dedup();
        list.reserve(list.len());
    }
    list.push(entry);
}

/// Reserves exactly this much more. Without the memory, the vector grows on demand as it would have.
pub(crate) fn make_room<T>(vector: &mut Vec<T>, more: usize) {
    let _ = vector.try_reserve_exact(more);
}
