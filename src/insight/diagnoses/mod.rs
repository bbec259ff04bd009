//! What is worth knowing about a kernel, as typed facts without words. One diagnosis to a file.

mod accumulators;
mod budget;
mod costly_call;
mod idle_values;
mod local_array;
mod loop_spills;
mod measured_spills;
mod occupancy;
mod spills;

pub use accumulators::Accumulators;
pub use budget::RoleBudgets;
pub use costly_call::CostlyCall;
pub use idle_values::IdleValues;
pub use local_array::LocalArray;
pub use loop_spills::LoopSpills;
pub use measured_spills::MeasuredSpills;
pub use occupancy::{OccupancyStep, Step, next_step, register_steps, target};
pub use spills::{Demand, StraightSpills, traffic_of};
