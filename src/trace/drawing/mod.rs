//! Lays a graph out and draws it as SVG. The page, its export and `fanlight trace` share all of this.

mod cards;
mod layers;
mod sea;
mod svg;

pub use sea::SeaLayout;
pub use svg::{Highlights, Piece, SHARE_WIDTH, STYLES};

use std::rc::Rc;

use super::blocks::Block;
use crate::ir::{EdgeKind, NodeId};

/// The width of a character of the monospaced font, at the size that [`STYLES`] sets.
const CHARACTER_WIDTH: f32 = 7.25;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rect {
    pub x: f32,
    pub y: f32,
    pub width: f32,
    pub height: f32,
}

impl Rect {
    /// The whole plane.
    pub const EVERYWHERE: Self = Self { x: -1e9, y: -1e9, width: 2e9, height: 2e9 };

    fn right(self) -> f32 {
        self.x + self.width
    }

    fn bottom(self) -> f32 {
        self.y + self.height
    }

    fn around(points: &[(f32, f32)]) -> Self {
        let fold = |pick: fn(f32, f32) -> f32| points.iter().fold(points[0], |a, b| (pick(a.0, b.0), pick(a.1, b.1)));
        let ((x, y), (right, bottom)) = (fold(f32::min), fold(f32::max));
        Self { x, y, width: right - x, height: bottom - y }
    }

    /// Whether the two overlap or touch.
    pub fn meets(self, other: Rect) -> bool {
        self.x <= other.right() && other.x <= self.right() && self.y <= other.bottom() && other.y <= self.bottom()
    }
}

/// The shapes of a graph with their places, back to front. Their markup is made only when they are in sight.
#[derive(Debug, Default)]
pub struct Drawing {
    pub width: f32,
    pub height: f32,
    shapes: Vec<(Rect, Shape)>,
}

#[derive(Debug)]
enum Shape {
    Region {
        title: String,
        is_loop: bool,
    },
    Card {
        /// The blocks, and which of them starts here.
        heading: Option<(Rc<[Block]>, usize)>,
    },
    /// Control that passes between cards, by way of these corners.
    Jump {
        corners: Vec<(f32, f32)>,
        is_backward: bool,
    },
    /// A node as a line of a card, wrapped to so many columns.
    Line {
        id: NodeId,
        columns: usize,
    },
    /// A node of the sea.
    Bubble {
        id: NodeId,
    },
    /// The name of an input that is too far away for its edge to be drawn in full.
    FarInput {
        id: NodeId,
    },
    /// An edge of the sea, as the points of a cubic curve from the input to the user.
    Edge {
        ends: [NodeId; 2],
        points: [(f32, f32); 4],
        kind: EdgeKind,
    },
}

impl Drawing {
    /// The nodes that are drawn, from the top, with their places.
    pub fn nodes(&self) -> impl Iterator<Item = (NodeId, Rect)> {
        self.shapes.iter().filter_map(|(rect, shape)| match shape {
            Shape::Line { id, .. } | Shape::Bubble { id } => Some((*id, *rect)),
            _ => None,
        })
    }
}
