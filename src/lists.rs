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
