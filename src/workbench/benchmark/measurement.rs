//! A benchmark's figure, and whether another is better.

use std::fmt;
use std::time::Duration;

/// A smaller share than this may well be noise.
const SMALLEST_CHANGE: f64 = 0.03;
/// Wall time also holds the start of a process, and of a CUDA context.
const SMALLEST_WALL_CHANGE: f64 = 0.10;
const SMALLEST_WALL_SECONDS: f64 = 0.05;
const DIGITS: i32 = 4;

#[derive(Clone, Debug, PartialEq)]
pub struct Measurement {
    pub value: f64,
    pub unit: Unit,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Unit {
    /// ASCII letters and slashes. A bare number's is empty.
    pub symbol: String,
    pub dimension: Dimension,
    /// In the dimension's own unit: 0.001 for `ms`.
    pub size: f64,
}

/// Only figures of one dimension can be compared.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Dimension {
    /// In seconds.
    WallTime,
    /// Lower is better: `s`, `s/iter`, `cycles`.
    Cost(String),
    /// Higher is better: so many of these in a second.
    Rate(String),
    Unknown {
        label: Option<String>,
        word: String,
    },
}

/// From one measurement to a later one.
#[derive(Debug, PartialEq)]
pub struct Shift {
    /// In the later one's unit.
    pub old: f64,
    /// `None` from zero, or across it.
    pub ratio: Option<f64>,
    /// `None` if the change is small, or if it is not known which way is better.
    pub is_better: Option<bool>,
}

impl Measurement {
    pub fn of_wall_time(time: Duration) -> Self {
        // The end of a process is noticed within 5 ms, so more digits would say nothing.
        let value = (time.as_secs_f64() * 100.0).round() / 100.0;
        Self { value, unit: Unit { symbol: "s".to_owned(), dimension: Dimension::WallTime, size: 1.0 } }
    }

    pub fn is_wall_time(&self) -> bool {
        self.unit.dimension == Dimension::WallTime
    }

    /// What the benchmark called a figure of no known unit.
    pub fn label(&self) -> Option<&str> {
        match &self.unit.dimension {
            Dimension::Unknown { label, .. } => label.as_deref(),
            _ => None,
        }
    }

    /// `None` if the two measure different things.
    pub fn since(&self, earlier: &Self) -> Option<Shift> {
        if self.unit.dimension != earlier.unit.dimension {
            return None;
        }
        let old = earlier.value * (earlier.unit.size / self.unit.size);
        let change = (self.value - old).abs();
        let is_large = if self.is_wall_time() {
            change > SMALLEST_WALL_SECONDS.max(old * SMALLEST_WALL_CHANGE)
        } else {
            change > old * SMALLEST_CHANGE
        };
        let is_better = match self.unit.dimension {
            Dimension::WallTime | Dimension::Cost(_) => Some(self.value < old),
            Dimension::Rate(_) => Some(self.value > old),
            Dimension::Unknown { .. } => None,
        };
        // A zero is a timer that is too coarse, or a kernel that never ran.
        let ratio = (old > 0.0 && self.value > 0.0).then(|| self.value / old);
        let can_tell = ratio.is_some() || self.is_wall_time();
        Some(Shift { old, ratio, is_better: is_better.filter(|_| is_large && can_tell) })
    }

    /// `1.523`, `45210`, `3.2e-7`
    pub fn digits(value: f64) -> String {
        if value == 0.0 {
            return "0".to_owned();
        }
        let magnitude = value.abs().log10().floor() as i32;
        if !(-4..9).contains(&magnitude) {
            let rounded = format!("{value:.*e}", DIGITS as usize - 1);
            return format!("{:e}", rounded.parse().unwrap_or(value));
        }
        let scale = 10f64.powi((DIGITS - 1 - magnitude).max(0));
        ((value * scale).round() / scale).to_string()
    }
}

impl fmt::Display for Measurement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(format!("{} {}", Self::digits(self.value), self.unit.symbol).trim_end())
    }
}
