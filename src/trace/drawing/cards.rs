//! The default picture: one column of cards in reading order, inside the frames of their loops and inlined callees,
//! with jumps in lanes on the left. A step moves nothing but what lies below its change.

use super::{CHARACTER_WIDTH, Drawing, Rect, Shape};
use crate::trace::Trace;
use crate::trace::outline::{Moment, Outline, Region, Word};

pub(super) const LINE_HEIGHT: f32 = 18.0;
/// From a line's left edge to its text: room for the sign of a difference and the letter of a layer.
pub(super) const LINE_INDENT: f32 = 34.0;
/// How many columns a wrapped line is indented by.
pub(super) const HANGING_COLUMNS: usize = 4;
const COLUMN_WIDTH: f32 = 440.0;
const NESTING: f32 = 8.0;
const TITLE_HEIGHT: f32 = 20.0;
const GAP: f32 = 14.0;
const MARGIN: f32 = 10.0;
const LANE_WIDTH: f32 = 8.0;
/// The gutter has at least the first number of lanes, so that it rarely grows. Beyond the second, jumps share a lane.
const LANES: (usize, usize) = (4, 16);

/// For each word, its row and its first column.
pub(super) fn wrap(words: &[Word], columns: usize) -> impl Iterator<Item = (usize, usize)> {
    let (mut row, mut column) = (0, 0);
    words.iter().map(move |word| {
        let length = word.width();
        if column > HANGING_COLUMNS && column + length > columns {
            (row, column) = (row + 1, HANGING_COLUMNS);
        }
        column += length + 1;
        (row, column - length - 1)
    })
}

impl Drawing {
    /// Draws the graph as blocks.
    pub fn blocks(trace: &Trace, moment: &Moment) -> Self {
        let outline = Outline::new(moment);
        let jumps = jumps(&outline);
        let lanes = assign_lanes(&jumps, outline.cards.len());
        let left = MARGIN + LANE_WIDTH * lanes.iter().flatten().map(|lane| lane + 1).fold(LANES.0, usize::max) as f32;
        let deepest = outline.cards.iter().map(|card| card.regions.len()).max().unwrap_or(0);
        let width = COLUMN_WIDTH + 2.0 * NESTING * deepest.saturating_sub(4) as f32;
        let column = |depth: usize, y: f32| {
            let inset = NESTING * depth as f32;
            Rect { x: left + inset, y, width: width - 2.0 * inset, height: 0.0 }
        };

        let (mut shapes, mut lines, mut cards) = (Vec::<(Rect, Shape)>::new(), Vec::new(), Vec::new());
        let mut open: Vec<(Region, usize)> = Vec::new();
        let mut y = MARGIN;
        for (index, card) in outline.cards.iter().enumerate() {
            for (depth, &region) in card.regions.iter().enumerate().skip(open.len()) {
                open.push((region, shapes.len()));
                let title = region.title(trace, moment.compilation());
                shapes
                    .push((column(depth, y), Shape::Region { title, is_loop: matches!(region, Region::Loop { .. }) }));
                y += TITLE_HEIGHT;
            }
            let frame = column(open.len(), y);
            let heading = card.is_first.then(|| (outline.blocks.clone(), card.block));
            y += if card.is_first { TITLE_HEIGHT } else { 3.0 };
            let columns = ((frame.width - LINE_INDENT - 4.0) / CHARACTER_WIDTH) as usize;
            for (id, node) in card.nodes.iter().filter_map(|&id| Some((id, moment.node(id)?))) {
                let rows = wrap(&moment.line(id, node), columns).last().map_or(1, |(row, _)| row + 1);
                let height = rows as f32 * LINE_HEIGHT;
                lines.push((Rect { y, height, ..frame }, Shape::Line { id, columns }));
                y += height;
            }
            y += 3.0;
            cards.push(Rect { height: y - frame.y, ..frame });
            shapes.push((cards[index], Shape::Card { heading }));

            let next = outline.cards.get(index + 1).map_or(&[][..], |next| &next.regions);
            let shared = open.iter().zip(next).take_while(|((region, _), next)| region == *next).count();
            for (_, shape) in open.drain(shared..).rev() {
                y += NESTING;
                shapes[shape].0.height = y - shapes[shape].0.y;
            }
            y += GAP;
        }
        for (&(from, to), lane) in jumps.iter().zip(lanes) {
            let (source, target) = (cards[from], cards[to]);
            let corners = match lane {
                None => {
                    let x = source.right().min(target.right()) - 24.0;
                    vec![(x, source.bottom()), (x, target.y)]
                }
                Some(lane) => {
                    let x = left - LANE_WIDTH * (lane + 1) as f32 - 3.0;
                    let (start, end) = (source.bottom() - 6.0, target.y + 9.0);
                    vec![(source.x, start), (x, start), (x, end), (target.x, end)]
                }
            };
            shapes.push((Rect::around(&corners), Shape::Jump { corners, is_backward: to <= from }));
        }
        shapes.append(&mut lines);
        Self { width: left + width + MARGIN, height: y, shapes }
    }
}

/// Each way for control to go from one card to another.
fn jumps(outline: &Outline) -> Vec<(usize, usize)> {
    let mut last_cards = vec![0; outline.blocks.len()];
    outline.cards.iter().enumerate().for_each(|(index, card)| last_cards[card.block] = index);
    let mut jumps = Vec::new();
    for (index, card) in outline.cards.iter().enumerate() {
        if card.is_first {
            jumps.extend(outline.blocks[card.block].predecessors.iter().map(|&block| (last_cards[block], index)));
        } else {
            jumps.push((index - 1, index));
        }
    }
    jumps
}

/// Gives each jump the innermost lane that is free along it, short jumps first. One to the next card needs none.
fn assign_lanes(jumps: &[(usize, usize)], cards: usize) -> Vec<Option<usize>> {
    let mut order: Vec<usize> = (0..jumps.len()).filter(|&jump| jumps[jump].0 + 1 != jumps[jump].1).collect();
    order.sort_by_key(|&jump| jumps[jump].0.abs_diff(jumps[jump].1));
    // Two places for each card: where jumps arrive, and below that where they leave.
    let mut taken = vec![fixedbitset::FixedBitSet::with_capacity(2 * cards); LANES.1];
    let mut lanes = vec![None; jumps.len()];
    for jump in order {
        let (from, to) = jumps[jump];
        let stretch = (2 * from + 1).min(2 * to)..(2 * from + 1).max(2 * to) + 1;
        let lane = taken.iter().position(|lane| !lane.contains_any_in_range(stretch.clone())).unwrap_or(LANES.1 - 1);
        taken[lane].insert_range(stretch);
        lanes[jump] = Some(lane);
    }
    lanes
}
