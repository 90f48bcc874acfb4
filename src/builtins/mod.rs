//! The standard library.

mod array;
mod console;
mod coroutines;
mod error;
mod eval;
mod function;
mod iterators;
mod modules;
mod scheduling;

use self::eval::dynamic_function;
use crate::runtime::Library;

/// Every family of builtins.
pub static LIBRARY: Library = Library {
    families: &[
        &function::FUNCTION,
        &function::THROW_TYPE_ERROR,
        &array::ARRAY,
        &eval::EVAL,
        &modules::MODULES,
        &iterators::ITERATOR,
        &iterators::ITERATOR_HELPER,
        &iterators::ITERATOR_WRAPPER,
        &iterators::ARRAY_ITERATOR,
        &iterators::STRING_ITERATOR,
        &iterators::MAP_ITERATOR,
        &iterators::SET_ITERATOR,
        &coroutines::GENERATOR_FUNCTION,
        &coroutines::GENERATOR,
        &coroutines::ASYNC_FUNCTION,
        &coroutines::ASYNC_GENERATOR_FUNCTION,
        &coroutines::ASYNC_ITERATOR,
        &coroutines::ASYNC_GENERATOR,
        &coroutines::PROMISE,
        &error::ERROR,
        &error::AGGREGATE_ERROR,
        &error::EVAL_ERROR,
        &error::RANGE_ERROR,
        &error::REFERENCE_ERROR,
        &error::SYNTAX_ERROR,
        &error::TYPE_ERROR,
        &error::URI_ERROR,
        &console::CONSOLE,
        &scheduling::TIMERS,
        &scheduling::PERFORMANCE,
    ],
};
