//! The sleep rules, seen from a host. Every test runs on every back end.

#[path = "../support/backends.rs"]
mod backends;
mod bad_values;
mod contact_lists;
mod explanations;
mod frontier;
mod grace;
mod host;
mod impacts;
mod lost_links;
mod margin;
mod must_sleep;
mod must_stay_awake;
mod must_stay_whole;
mod must_wake;
mod presets;
mod pushes;
mod random_statics;
mod rest;
mod snapshots;
mod statics;
mod tremble;
mod wake_rules;
mod wake_table;
