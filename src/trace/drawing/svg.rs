//! Writes a drawing as SVG.

use std::fmt::{self, Display, Formatter, Write};

use super::cards::{LINE_HEIGHT, LINE_INDENT, wrap};
use super::{CHARACTER_WIDTH, Drawing, Rect, Shape, sea};
use crate::ir::{EdgeKind, Layer, NodeId};
use crate::trace::outline::{Moment, Outline, Role};
use crate::trace::profile::{CodeHeat, percent, tint};
use crate::trace::quoting::{printable, shorten};
use crate::trace::{Difference, Node, Selection, StepKind};

/// The style sheet of drawings, for light and dark.
pub const STYLES: &str = include_str!("drawing.css");

/// The room beside a card for a node's share of the time.
pub const SHARE_WIDTH: f32 = 36.0;

/// What stands out in a drawing, besides the step's differences.
#[derive(Clone, Copy, Debug, Default)]
pub struct Highlights<'a> {
    pub selection: Selection,
    /// What is being searched for, in lower case.
    pub search: &'a str,
    /// The time that the nodes took. A drawing of blocks needs [`SHARE_WIDTH`] more for it.
    pub heat: Option<&'a CodeHeat>,
}

impl Highlights<'_> {
    pub fn finds(&self, id: NodeId, node: &Node) -> bool {
        !self.search.is_empty()
            && (format!("v{}", id.0) == self.search || node.title().to_lowercase().contains(self.search))
    }
}

/// Users' text as the content of an element.
struct Escaped<'a>(&'a str);

impl Display for Escaped<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        printable(self.0).chars().try_for_each(|character| match character {
            '<' => out.write_str("&lt;"),
            '>' => out.write_str("&gt;"),
            '&' => out.write_str("&amp;"),
            _ => out.write_char(character),
        })
    }
}

/// A rectangle as attributes.
impl Display for Rect {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let [x, y, width, height] = [self.x, self.y, self.width, self.height].map(|length| length as i32);
        write!(out, r#"x="{x}" y="{y}" width="{width}" height="{height}""#)
    }
}

impl Drawing {
    /// A file that needs nothing else.
    pub fn to_svg(&self, moment: &Moment) -> String {
        let compilation = moment.compilation();
        let (width, height) = (self.width.ceil(), self.height.ceil());
        let whole = Rect { x: 0.0, y: 0.0, width, height };
        let title = format!("{}, {}", compilation.title(), compilation.phase_of(moment.step).name);
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"drawing\" width=\"{width}\" height=\"{height}\" \
             viewBox=\"0 0 {width} {height}\">\n<title>{}</title>\n<style>\n{STYLES}</style>\n\
             <rect class=\"paper\" {whole}/>\n{}</svg>\n",
            Escaped(&title),
            self.content(moment, Highlights::default(), whole),
        )
    }

    /// The part within `window`, as an element for a page that has [`STYLES`]. It scales to the width that it is given.
    pub fn to_inline_svg(&self, moment: &Moment, highlights: Highlights, window: Rect) -> String {
        let content = self.content(moment, highlights, window);
        format!("<svg class=\"drawing\" viewBox=\"0 0 {} {}\">{content}</svg>", self.width.ceil(), self.height.ceil())
    }

    fn content(&self, moment: &Moment, highlights: Highlights, window: Rect) -> String {
        let place = |Piece { top, markup }| format!("<g transform=\"translate(0 {top})\">{markup}</g>\n");
        self.pieces(moment, highlights, window).map(place).collect()
    }

    /// The shapes within `window`, back to front.
    pub fn pieces(&self, moment: &Moment, highlights: Highlights, window: Rect) -> impl Iterator<Item = Piece> {
        self.shapes.iter().filter(move |(rect, _)| rect.meets(window)).map(move |(rect, shape)| {
            let mut pen = Pen { out: String::new(), top: rect.y.floor(), right: self.width, moment, highlights };
            pen.shape(Rect { y: rect.y - pen.top, ..*rect }, shape).expect("writing to a string cannot fail");
            Piece { top: pen.top as i32, markup: pen.out }
        })
    }
}

/// One shape, drawn from its own top. A step that only moves it leaves its markup as it is.
#[derive(Debug)]
pub struct Piece {
    pub top: i32,
    pub markup: String,
}

struct Pen<'a> {
    out: String,
    top: f32,
    right: f32,
    moment: &'a Moment<'a>,
    highlights: Highlights<'a>,
}

impl Pen<'_> {
    fn shape(&mut self, rect: Rect, shape: &Shape) -> fmt::Result {
        match shape {
            Shape::Region { title, is_loop } => {
                let (class, sign) = if *is_loop { ("loop", '↻') } else { ("inlined", 'ƒ') };
                write!(self.out, r#"<g class="region {class}"><rect {rect} rx="8"/>"#)?;
                self.text("title", rect.x + 9.0, rect.y + 14.0, &format!("{sign} {title}"))?;
                self.out.write_str("</g>")
            }
            Shape::Card { heading } => {
                write!(self.out, r#"<rect class="card" {rect} rx="5"/>"#)?;
                let Some((blocks, block)) = heading else { return Ok(()) };
                self.text("heading", rect.x + 8.0, rect.y + 14.0, &Outline::heading(blocks, &self.moment.after, *block))
            }
            Shape::Jump { corners, is_backward } => self.jump(corners, *is_backward),
            Shape::Line { id, columns } => self.node(*id, rect, |pen, node| pen.words(*id, node, rect, *columns)),
            Shape::Bubble { id } => self.node(*id, rect, |pen, node| {
                pen.text("operator", rect.x + LINE_INDENT, rect.y + 16.0, &sea::label(*id, node))
            }),
            Shape::Edge { ends, points, kind } => self.edge(*ends, points, *kind),
            Shape::FarInput { id } => {
                let (x, y) = (rect.x as i32, rect.y as i32);
                write!(
                    self.out,
                    r#"<text class="far" x="{x}" y="{y}" data-action="select-node" data-value="{0}">v{0}</text>"#,
                    id.0
                )
            }
        }
    }

    fn text(&mut self, class: &str, x: f32, y: f32, text: &str) -> fmt::Result {
        write!(self.out, r#"<text class="{class}" x="{}" y="{}">{}</text>"#, x as i32, y as i32, Escaped(text))
    }

    fn jump(&mut self, corners: &[(f32, f32)], is_backward: bool) -> fmt::Result {
        write!(self.out, r#"<path class="jump{}" d="M"#, if is_backward { " backward" } else { "" })?;
        corners.iter().try_for_each(|(x, y)| write!(self.out, " {} {}", *x as i32, (y - self.top) as i32))?;
        let (x, y) = corners[corners.len() - 1];
        let tip = if corners.len() == 2 { "l-4-7h8z" } else { "l-7-4v8z" };
        write!(self.out, r#""/><path class="tip" d="M{} {}{tip}"/>"#, x as i32, (y - self.top) as i32)
    }

    fn edge(&mut self, ends: [NodeId; 2], points: &[(f32, f32); 4], kind: EdgeKind) -> fmt::Result {
        let kind = ["value", "state", "effect", "control"][kind as usize];
        let is_removed = ends.iter().any(|&end| self.moment.difference(end) == Some(Difference::Removed));
        let is_selected = self.highlights.selection.node.is_some_and(|node| ends.contains(&node));
        let state = if is_selected {
            " selected"
        } else if is_removed {
            " removed"
        } else {
            ""
        };
        let [(a, b), (c, d), (e, f), (g, h)] = points.map(|(x, y)| (x as i32, (y - self.top) as i32));
        write!(self.out, r#"<path class="edge {kind}{state}" d="M{a} {b}C{c} {d} {e} {f} {g} {h}"/>"#)
    }

    /// What lines and bubbles share: the box, the sign of a difference, and the letter of the layer.
    fn node(&mut self, id: NodeId, rect: Rect, label: impl Fn(&mut Self, &Node) -> fmt::Result) -> fmt::Result {
        let Some(node) = self.moment.node(id) else { return Ok(()) };
        let compilation = self.moment.compilation();
        let step = &compilation.steps[self.moment.step];
        let is_subject = step.subject.is_some_and(|(subject, _)| subject == id);
        let (change, sign) = match (self.moment.difference(id), step.kind) {
            (Some(difference @ Difference::Added), _) => (" added", difference.sign()),
            (Some(difference @ Difference::Removed), _) => (" removed", difference.sign()),
            (Some(difference @ Difference::Changed), _) => (" changed", difference.sign()),
            (_, StepKind::Refused) if is_subject => (" refused", '✗'),
            _ if is_subject => (" changed", '•'),
            _ => ("", ' '),
        };
        let (layer, letter) = match node.layer() {
            Layer::Js => ("js", "J"),
            Layer::Simplified => ("simplified", "S"),
            Layer::Machine => ("machine", "M"),
            Layer::Common if node.is_frame_state() => ("state", ""),
            Layer::Common => ("common", ""),
        };
        let selection = self.highlights.selection;
        let is_related = !node.opcode.is_constant() && selection.covers(compilation, node.site);
        let chosen = if selection.node == Some(id) {
            " selected"
        } else if is_related {
            " related"
        } else {
            ""
        };
        let found = if self.highlights.finds(id, node) { " found" } else { "" };
        let shape = if rect.height % LINE_HEIGHT == 0.0 { "line" } else { "bubble" };
        let share = self.highlights.heat.and_then(|heat| heat.nodes.get(&id)).copied();
        let (space, heat) = share.map_or(("", ""), |share| (" ", tint(share)));
        write!(
            self.out,
            r#"<g class="node {shape} {layer}{change}{chosen}{found}{space}{heat}" data-action="select-node" "#
        )?;
        write!(self.out, r#"data-value="{}"><rect class="box" {rect} rx="4"/>"#, id.0)?;
        let top = rect.y + if shape == "line" { 0.0 } else { 3.0 };
        if sign != ' ' {
            self.text("sign", rect.x + 5.0, top + 13.0, &sign.to_string())?;
        }
        if !letter.is_empty() {
            let chip = Rect { x: rect.x + 16.0, y: top + 3.0, width: 13.0, height: 12.0 };
            write!(self.out, r#"<rect class="chip" {chip} rx="3"/>"#)?;
            self.text("letter", rect.x + 23.0, top + 12.5, letter)?;
        }
        label(self, node)?;
        if let Some(share) = share {
            let y = if shape == "line" { top + 13.0 } else { rect.y - 3.0 };
            let x = if shape == "line" { self.right - 3.0 } else { rect.right() };
            self.text("share", x, y, &percent(share))?;
        }
        self.out.write_str("</g>")
    }

    fn words(&mut self, id: NodeId, node: &Node, rect: Rect, columns: usize) -> fmt::Result {
        let words = self.moment.line(id, node);
        let mut current_row = None;
        for (word, (row, column)) in words.iter().zip(wrap(&words, columns)) {
            match current_row.replace(row) {
                Some(previous) if previous == row => self.out.push(' '),
                previous => {
                    let x = rect.x + LINE_INDENT + column as f32 * CHARACTER_WIDTH;
                    let y = rect.y + row as f32 * LINE_HEIGHT + 13.0;
                    let end = if previous.is_some() { " </text>" } else { "" };
                    write!(self.out, r#"{end}<text class="words" x="{}" y="{}">"#, x as i32, y as i32)?;
                }
            }
            match word.role {
                Role::Input(input) | Role::Constant(input) => {
                    let class = if word.role == Role::Input(input) { "input" } else { "constant" };
                    let chosen = if self.highlights.selection.node == Some(input) { " chosen" } else { "" };
                    write!(
                        self.out,
                        r#"<tspan class="{class}{chosen}" data-action="select-node" data-value="{}">"#,
                        input.0
                    )?;
                }
                Role::Name(_) => self.out += r#"<tspan class="name">"#,
                Role::Operator => self.out += r#"<tspan class="operator">"#,
                Role::Detail => self.out += r#"<tspan class="detail">"#,
                Role::Type => self.out += r#"<tspan class="type">"#,
            }
            write!(
                self.out,
                "{}</tspan>",
                Escaped(&shorten(&word.to_string(), columns.saturating_sub(column).max(1)))
            )?;
        }
        self.out.write_str("</text>")
    }
}
