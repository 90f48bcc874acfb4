//! The standard library.

mod array;
mod bigint;
mod boolean;
mod collections;
mod console;
mod coroutines;
mod date;
mod error;
mod eval;
mod function;
mod globals;
mod iterators;
mod json;
mod locale;
mod math;
mod modules;
mod number;
mod object;
mod receiver;
mod reflect;
mod regexp;
mod scheduling;
mod string;
mod symbol;
mod typed_array;

use self::eval::dynamic_function;
pub use array::find_element;

use crate::runtime::Library;

/// Every family of builtins.
pub static LIBRARY: Library = Library {
    show: console::show,
    families: &[
        &object::OBJECT,
        &function::FUNCTION,
        &function::THROW_TYPE_ERROR,
        &array::ARRAY,
        &globals::GLOBALS,
        &string::STRING,
        &number::NUMBER,
        &boolean::BOOLEAN,
        &symbol::SYMBOL,
        &bigint::BIGINT,
        &math::MATH,
        &json::JSON,
        &date::DATE,
        &regexp::REGEXP,
        &regexp::REGEXP_STRING_ITERATOR,
        &reflect::REFLECT,
        &reflect::PROXY,
        &collections::MAP,
        &collections::SET,
        &collections::WEAK_MAP,
        &collections::WEAK_SET,
        &collections::WEAK_REF,
        &collections::FINALIZATION_REGISTRY,
        &typed_array::ARRAY_BUFFER,
        &typed_array::DATA_VIEW,
        &typed_array::TYPED_ARRAY,
        &typed_array::INT8_ARRAY,
        &typed_array::UINT8_ARRAY,
        &typed_array::UINT8_CLAMPED_ARRAY,
        &typed_array::INT16_ARRAY,
        &typed_array::UINT16_ARRAY,
        &typed_array::INT32_ARRAY,
        &typed_array::UINT32_ARRAY,
        &typed_array::FLOAT16_ARRAY,
        &typed_array::FLOAT32_ARRAY,
        &typed_array::FLOAT64_ARRAY,
        &typed_array::BIGINT64_ARRAY,
        &typed_array::BIGUINT64_ARRAY,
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
        &coroutines::EARLY_GENERATOR,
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
