//! The back ends that this build has.

use islesleep::Backend;

/// Each back end with its name, the reference first.
pub fn all() -> Vec<(&'static str, Backend)> {
    vec![("reference", Backend::reference()), ("cpu", Backend::cpu())]
}
