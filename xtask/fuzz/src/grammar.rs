//! Reads `grammar.txt`.
//!
//! `= name` starts a rule, and each line after it is one alternative. In the heading, `*` marks a rule that takes a
//! share of the program's size, and `-> text` is what shrinking may put in its place. When the size is used up, a
//! rule takes its first alternative, or another that needs no size.
//!
//! | In an alternative | Means |
//! |---|---|
//! | `3~ ` at the start | its weight |
//! | `! ` at the start | it is a loop, which has a counter, and nests only so deep |
//! | `?name ` at the start | it is taken only if the program mentions that name |
//! | `@rule` | any text of that rule; each `@rule:1` of one alternative is the same text |
//! | `@i` | the counter of the innermost loop |
//! | `/*locals*/` and the like | the declarations of the names that the program mentions, or what is printed of them |

/// The sections that declare names, rather than list alternatives.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Global,
    Local,
    Parameter,
}

pub struct Grammar {
    /// The first is the whole program.
    pub rules: Vec<Rule>,
    pub declarations: Vec<Declaration>,
}

pub struct Rule {
    pub name: &'static str,
    pub is_sized: bool,
    pub smallest: Option<&'static str>,
    pub alternatives: Vec<Alternative>,
}

pub struct Alternative {
    pub weight: usize,
    pub is_loop: bool,
    pub needs: Option<&'static str>,
    pub pieces: Vec<Piece>,
    /// The rule of each child.
    pub children: Vec<usize>,
}

#[derive(Clone, Copy)]
pub enum Piece {
    Text(&'static str),
    Child(usize),
    Counter,
}

pub struct Declaration {
    pub name: &'static str,
    pub scope: Scope,
    /// A rule with one alternative.
    pub rule: usize,
    pub printed: Option<&'static str>,
}

impl Grammar {
    pub fn read() -> Grammar {
        let text: &'static str = include_str!("grammar.txt").replace('\r', "").leak();
        let (mut rules, mut bodies, mut declarations) = (Vec::new(), Vec::new(), Vec::new());
        for section in text.split("\n= ").skip(1) {
            let mut lines = section.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
            let heading = lines.next().expect("a section has a heading");
            let scopes = [("globals", Scope::Global), ("locals", Scope::Local), ("parameters", Scope::Parameter)];
            if let Some((_, scope)) = scopes.into_iter().find(|&(name, _)| name == heading) {
                for line in lines {
                    let fields: Vec<&str> = line.split(" :: ").collect();
                    let (name, printed) = (fields[0], fields.get(2).copied());
                    declarations.push(Declaration { name, scope, rule: rules.len(), printed });
                    rules.push(Rule { name: "", is_sized: false, smallest: None, alternatives: Vec::new() });
                    bodies.push(vec![fields[1]]);
                }
                continue;
            }
            let (name, smallest) =
                heading.split_once(" -> ").map_or((heading, None), |(name, text)| (name, Some(text)));
            let (name, is_sized) = name.strip_suffix(" *").map_or((name, false), |name| (name, true));
            rules.push(Rule { name, is_sized, smallest, alternatives: Vec::new() });
            bodies.push(lines.collect());
        }
        for (rule, lines) in bodies.into_iter().enumerate() {
            rules[rule].alternatives = lines.into_iter().map(|line| Alternative::read(line, &rules)).collect();
        }
        Grammar { rules, declarations }
    }
}

impl Alternative {
    fn read(line: &'static str, rules: &[Rule]) -> Alternative {
        let weighted = line.split_once("~ ").and_then(|(weight, rest)| Some((weight.parse().ok()?, rest)));
        let (weight, line) = weighted.unwrap_or((1, line));
        let (is_loop, line) = line.strip_prefix("! ").map_or((false, line), |rest| (true, rest));
        let guarded = line.strip_prefix('?').and_then(|rest| rest.split_once(' '));
        let (needs, line) = guarded.map_or((None, line), |(name, rest)| (Some(name), rest));

        let mut parts = (line.replace("\\n", "\n").leak() as &str).split('@');
        let mut pieces = Vec::from_iter(parts.next().map(Piece::Text));
        let (mut children, mut labels) = (Vec::new(), Vec::new());
        for part in parts {
            let name = part.split(|letter: char| !letter.is_ascii_lowercase() && letter != '_').next().unwrap_or("");
            let after = &part.as_bytes()[name.len()..];
            let is_labelled = matches!(after, [b':', b'0'..=b'9', ..]);
            let (label, text) = part.split_at(name.len() + if is_labelled { 2 } else { 0 });
            let piece = match labels.iter().position(|&earlier| is_labelled && earlier == label) {
                _ if name == "i" => Piece::Counter,
                Some(child) => Piece::Child(child),
                None => {
                    let rule = rules.iter().position(|rule| rule.name == name);
                    children.push(rule.unwrap_or_else(|| panic!("the grammar has no rule `{name}`")));
                    labels.push(label);
                    Piece::Child(children.len() - 1)
                }
            };
            pieces.extend([piece, Piece::Text(text)]);
        }
        Alternative { weight, is_loop, needs, pieces, children }
    }
}
