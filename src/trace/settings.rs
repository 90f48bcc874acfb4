//! Gives the names in a link's settings, or on the command line, their meaning as a pipeline.

use std::fmt::Display;
use std::str::FromStr;

use strum::VariantArray;

use super::link::Settings;
use crate::pipeline::{Pipeline, unknown};

/// A number of the pipeline that can be set by name.
pub struct Limit {
    pub name: &'static str,
    pub meaning: &'static str,
    /// The most that may be asked for, so that no link can make a compilation run away.
    pub most: u32,
    field: fn(&mut Pipeline) -> &mut u32,
}

/// Every limit. Sizes count bytecode instructions.
pub const LIMITS: &[Limit] = &[
    Limit {
        name: "inline-size",
        meaning: "Largest callee",
        most: 5_000,
        field: |pipeline| &mut pipeline.inlining.callee_size,
    },
    Limit {
        name: "inline-small",
        meaning: "Callee small enough to ignore the total",
        most: 100,
        field: |pipeline| &mut pipeline.inlining.small_size,
    },
    Limit {
        name: "inline-total",
        meaning: "Most inlined in all",
        most: 20_000,
        field: |pipeline| &mut pipeline.inlining.total_size,
    },
    Limit {
        name: "inline-depth",
        meaning: "Deepest nesting",
        most: 16,
        field: |pipeline| &mut pipeline.inlining.depth,
    },
    Limit {
        name: "inline-recursion",
        meaning: "Times a function goes into itself",
        most: 4,
        field: |pipeline| &mut pipeline.inlining.recursion,
    },
];

impl Limit {
    /// Its value in the default pipeline.
    pub fn default_value(&self) -> u32 {
        *(self.field)(&mut Pipeline::default())
    }
}

impl Settings {
    /// The pipeline that these settings describe, or what is wrong with them.
    pub fn to_pipeline(&self) -> Result<Pipeline, String> {
        let mut pipeline = Pipeline { eager: self.eager, ..Pipeline::default() };
        for name in &self.disable {
            pipeline.disabled.insert(parse("reducer or flag", name)?);
        }
        if let Some(name) = &self.order {
            pipeline.order = parse("order", name)?;
        }
        for (name, &value) in &self.limits {
            let limit = LIMITS.iter().find(|limit| limit.name == name);
            let limit = limit.ok_or_else(|| unknown("limit", name, LIMITS.iter().map(|limit| limit.name)))?;
            if value > limit.most {
                return Err(format!("the limit {name} can be at most {}, not {value}", limit.most));
            }
            *(limit.field)(&mut pipeline) = value;
        }
        if let Some(phase) = &self.stop_after {
            pipeline.stop_after(phase)?;
        }
        Ok(pipeline)
    }

    /// Each departure from the default, in a few words.
    pub fn departures(&self) -> Vec<String> {
        let mut parts: Vec<String> = self.disable.iter().map(|name| format!("no {name}")).collect();
        parts.extend(self.order.iter().map(|order| format!("order {order}")));
        parts.extend(self.eager.then(|| "eager".into()));
        parts.extend(self.limits.iter().map(|(name, value)| format!("{name} {value}")));
        parts.extend(self.stop_after.iter().map(|phase| format!("cut after {phase}")));
        parts
    }

    /// The departures on one line.
    pub fn summary(&self) -> String {
        let parts = self.departures();
        if parts.is_empty() { "default pipeline".into() } else { parts.join(", ") }
    }
}

fn parse<T: FromStr + VariantArray + Display>(what: &str, name: &str) -> Result<T, String> {
    name.parse().map_err(|_| unknown(what, name, T::VARIANTS))
}
