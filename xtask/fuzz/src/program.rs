//! A generated program as a tree of the grammar's choices: how it grows, how it reads, and how it shrinks.

use std::collections::HashSet;

use crate::grammar::{Alternative, Grammar, Piece, Scope};
use crate::random::Random;

/// By the depth of loops. Outside any there is a constant.
const COUNTERS: [&str; 3] = ["k", "i", "j"];
/// The rule that is expanded last, when it is known what the program relies on.
const BREAK: &str = "break";

#[derive(Clone)]
struct Node {
    rule: usize,
    /// None stands for the rule's smallest text.
    alternative: Option<usize>,
    children: Vec<Node>,
}

/// The program itself is the first tree, and one for each declaration follows.
#[derive(Clone)]
pub struct Program<'grammar> {
    grammar: &'grammar Grammar,
    trees: Vec<Node>,
}

struct Grower<'grammar> {
    grammar: &'grammar Grammar,
    random: Random,
    /// Each program favours a few alternatives and lacks others, so that the same things meet again and again.
    weights: Vec<Vec<usize>>,
    mentioned: HashSet<&'static str>,
}

impl Grower<'_> {
    fn grow(&mut self, rule: usize, size: usize, loops: usize) -> Node {
        let rules = &self.grammar.rules;
        let sized_children =
            |choice: &Alternative| choice.children.iter().filter(|&&rule| rules[rule].is_sized).count();
        let weight_of = |(index, choice): (usize, &Alternative)| {
            let fits = (size > 0 || index == 0 || sized_children(choice) == 0)
                && !(choice.is_loop && loops + 1 == COUNTERS.len())
                && choice.needs.is_none_or(|name| self.mentioned.contains(name));
            if fits { self.weights[rule][index] } else { 0 }
        };
        let weights: Vec<usize> = rules[rule].alternatives.iter().enumerate().map(weight_of).collect();
        let mut ticket = self.random.below(weights.iter().sum::<usize>().max(1));
        let is_drawn = |&weight: &usize| ticket.checked_sub(weight).map(|rest| ticket = rest).is_none();
        let Some(index) = weights.iter().position(is_drawn) else {
            return Node { rule, alternative: None, children: Vec::new() };
        };
        let choice = &rules[rule].alternatives[index];
        let is_passed_on = choice.children.len() == 1 && choice.pieces.len() == 3 && rules[choice.children[0]].is_sized;
        let share = size.saturating_sub(usize::from(!is_passed_on)) / sized_children(choice).max(1);
        let children = choice.children.iter().map(|&child| match rules[child].name {
            BREAK => Node { rule: child, alternative: None, children: Vec::new() },
            // What holds statements gets more than what holds a value.
            "any" | "num" | "condition" | "stored" | "lanewise" => {
                self.grow(child, share.min(7), loops + usize::from(choice.is_loop))
            }
            _ => self.grow(child, share, loops + usize::from(choice.is_loop)),
        });
        Node { rule, alternative: Some(index), children: children.collect() }
    }

    fn grow_breaks(&mut self, node: &mut Node) {
        if self.grammar.rules[node.rule].name == BREAK {
            *node = self.grow(node.rule, 1, 0);
        } else {
            node.children.iter_mut().for_each(|child| self.grow_breaks(child));
        }
    }
}

impl<'grammar> Program<'grammar> {
    pub fn generate(grammar: &'grammar Grammar, seed: u64) -> Self {
        let mut random = Random::new(seed);
        let mut favour = |choice: &Alternative| choice.weight * random.pick(&[1, 1, 1, 8, 8, 8, 8, 64]);
        let weights = grammar.rules.iter().map(|rule| rule.alternatives.iter().map(&mut favour).collect()).collect();
        let size = random.pick(&[5, 8, 8, 12, 12, 16, 22, 36]);
        let mut grower = Grower { grammar, random, weights, mentioned: HashSet::new() };
        let roots = [0].into_iter().chain(grammar.declarations.iter().map(|declaration| declaration.rule));
        let mut program = Program { grammar, trees: roots.map(|rule| grower.grow(rule, size, 0)).collect() };
        grower.mentioned = program.mentioned_names();
        program.trees.iter_mut().for_each(|tree| grower.grow_breaks(tree));
        program
    }

    fn write(&self, node: &Node, loops: usize, out: &mut impl FnMut(&'static str)) {
        let rule = &self.grammar.rules[node.rule];
        let Some(index) = node.alternative else { return out(rule.smallest.expect("it has a smallest text")) };
        let choice = &rule.alternatives[index];
        let loops = loops + usize::from(choice.is_loop);
        for &piece in &choice.pieces {
            match piece {
                Piece::Text(text) => out(text),
                Piece::Child(child) => self.write(&node.children[child], loops, out),
                Piece::Counter => out(COUNTERS[loops]),
            }
        }
    }

    /// The words of the program, and of the declarations that it needs.
    fn mentioned_names(&self) -> HashSet<&'static str> {
        let (mut names, mut pending) = (HashSet::new(), vec![0]);
        while let Some(tree) = pending.pop() {
            self.write(&self.trees[tree], 0, &mut |text| {
                for name in text.split(|letter: char| !letter.is_ascii_alphabetic()).filter(|name| !name.is_empty()) {
                    if names.insert(name) {
                        let declared = self.grammar.declarations.iter().position(|declared| declared.name == name);
                        pending.extend(declared.map(|position| position + 1));
                    }
                }
            });
        }
        names
    }

    pub fn text(&self) -> String {
        let text_of = |tree| {
            let mut text = String::new();
            self.write(tree, 0, &mut |piece| text += piece);
            text
        };
        let names = self.mentioned_names();
        let needed = self.grammar.declarations.iter().zip(&self.trees[1..]);
        let needed: Vec<_> = needed.filter(|(declaration, _)| names.contains(declaration.name)).collect();
        let within = |scope| needed.iter().filter(move |(declaration, _)| declaration.scope == scope);
        let declared = |scope| within(scope).map(|(_, tree)| text_of(tree)).collect::<Vec<_>>();
        let printed = |scope| within(scope).filter_map(|(declaration, _)| declaration.printed).collect::<Vec<_>>();
        let parameters = within(Scope::Parameter).map(|(declaration, _)| declaration.name);
        text_of(&self.trees[0])
            .replace("/*globals*/", &declared(Scope::Global).join("\n"))
            .replace("/*locals*/", &declared(Scope::Local).join(" "))
            .replace("/*parameters*/", &["a", "b"].into_iter().chain(parameters).collect::<Vec<_>>().join(", "))
            .replace("/*arguments*/", &[vec![String::new()], declared(Scope::Parameter)].concat().join(", "))
            .replace("/*results*/", &[printed(Scope::Local), printed(Scope::Parameter)].concat().join(", "))
            .replace("/*state*/", &printed(Scope::Global).join(", "))
            + "\n"
    }

    /// Replaces each part by its rule's smallest text, or by a part of itself, for as long as `still_fails`.
    pub fn shrink(mut self, mut still_fails: impl FnMut(&str) -> bool) -> Self {
        loop {
            let length = self.text().len();
            let mut pending: Vec<Vec<usize>> = (0..self.trees.len()).rev().map(|tree| vec![tree]).collect();
            while let Some(path) = pending.pop() {
                self.shrink_at(&path, &mut still_fails);
                let children = (0..self.node_at(&path).children.len()).rev();
                pending.extend(children.map(|child| [&path[..], &[child]].concat()));
            }
            if self.text().len() == length {
                return self;
            }
        }
    }

    fn node_at(&mut self, path: &[usize]) -> &mut Node {
        path[1..].iter().fold(&mut self.trees[path[0]], |node, &child| &mut node.children[child])
    }

    fn shrink_at(&mut self, path: &[usize], still_fails: &mut impl FnMut(&str) -> bool) {
        let (length, node) = (self.text().len(), self.node_at(path).clone());
        let smallest = Node { rule: node.rule, alternative: None, children: Vec::new() };
        let mut candidates = Vec::from_iter(self.grammar.rules[node.rule].smallest.map(|_| &smallest));
        let mut within: Vec<&Node> = node.children.iter().collect();
        while let Some(inner) = within.pop() {
            if inner.rule == node.rule { candidates.push(inner) } else { within.extend(&inner.children) }
        }
        for candidate in candidates {
            *self.node_at(path) = candidate.clone();
            let text = self.text();
            if text.len() < length && still_fails(&text) {
                return;
            }
        }
        *self.node_at(path) = node;
    }
}
