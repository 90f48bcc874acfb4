//! Named reasons for rewrites and refusals.

/// Why a reducer did something, or did not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Explanation {
    /// The name in `UpperCamelCase`.
    pub identifier: &'static str,
    /// What users read. `{word}` stands for the fact of that name, and `{word?}` for one that may be missing.
    pub sentence: &'static str,
}

impl Explanation {
    /// The name that users, links and tests see, such as `constant-cell`.
    pub fn name(self) -> String {
        let mut name = String::new();
        for letter in self.identifier.chars() {
            if letter.is_ascii_uppercase() && !name.is_empty() {
                name.push('-');
            }
            name.push(letter.to_ascii_lowercase());
        }
        name
    }

    /// The sentence with `facts` filled in. A fact's own text is never searched for further names.
    #[doc(hidden)]
    pub fn sentence_with(self, facts: &[Fact]) -> String {
        let mut pieces = self.sentence.split('{');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let (name, rest) = piece.split_once('}').unwrap_or(("", piece));
            let (name, otherwise) = name.strip_suffix('?').map_or((name, name), |name| (name, ""));
            text += facts.iter().rfind(|fact| fact.name == name).map_or(otherwise, |fact| &fact.text);
            text += rest;
        }
        text
    }
}

/// A detail of one decision: which cell, which limit, by how much.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fact {
    pub name: &'static str,
    pub text: String,
}

/// Defines `enum Reason` for one reducer. Each variant's doc comment is the sentence that users see.
#[macro_export]
macro_rules! reasons {
    ($($(#[doc = $doc:literal])+ $name:ident,)*) => {
        /// Why this reducer rewrites a node, or refuses to.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Reason {
            $($(#[doc = $doc])+ $name,)*
        }

        impl Reason {
            /// Every reason, for the reference.
            pub const ALL: &[$crate::Explanation] = &[$($crate::Explanation {
                identifier: stringify!($name),
                sentence: concat!($($doc),+).trim_ascii_start(),
            },)*];
        }

        impl From<Reason> for $crate::Explanation {
            fn from(reason: Reason) -> Self {
                Reason::ALL[reason as usize]
            }
        }
    };
}
