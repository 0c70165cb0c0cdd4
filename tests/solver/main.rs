//! The example solver, by itself: against worked statics, against Rapier, and when its lists are full.

mod against_rapier;
mod city;
mod contacts;
mod frontier;
mod grains;
mod joints;
mod lists;
mod refusals;
mod run;
mod sleep;
mod timetable;
mod wall;
