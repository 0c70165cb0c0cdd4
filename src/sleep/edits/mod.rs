//! Carries out the host's edits. Each changes the world at once and tells the rules, which note
//! what is due at the next phase.

mod bodies;
mod links;
mod reports;
mod settings;
