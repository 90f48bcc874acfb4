//! Values, objects, shapes, strings, property cells, contexts and the collector.
