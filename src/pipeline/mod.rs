//! The phases, as data, and their driver.
