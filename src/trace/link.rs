//! Links: `<page>#v1.<base64url of deflated JSON>`, holding source, pipeline and view.
//!
//! People store links, so version 1 stays readable for good. The types here are that format, and are kept apart from
//! the engine's own: things are named by strings and source positions, never by indices that a new reducer would shift.
//! Only departures from the default are written, and a reader skips fields that it does not know.

use std::collections::BTreeMap;
use std::fmt;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use miniz_oxide::deflate::compress_to_vec_zlib;
use miniz_oxide::inflate::{TINFLStatus, decompress_to_vec_zlib_with_limit};
use serde::{Deserialize, Serialize};

/// The version that is written.
const VERSION: u32 = 1;

/// The most bytes of JSON that a link holds.
pub const MAX_INFLATED_BYTES: usize = crate::limits::LINK_BYTES;

/// Everything that a link restores.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Link {
    pub source: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub pipeline: Settings,
    #[serde(default, skip_serializing_if = "is_default")]
    pub comparison: Option<Comparison>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub view: View,
}

/// How a pipeline departs from the default one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    /// The reducers and flags that are off, as `--disable` names them.
    #[serde(skip_serializing_if = "is_default")]
    pub disable: Vec<String>,
    /// As `--order` names it.
    #[serde(skip_serializing_if = "is_default")]
    pub order: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub eager: bool,
    /// Thresholds of the optimizer, such as the inliner's, by name.
    #[serde(skip_serializing_if = "is_default")]
    pub limits: BTreeMap<String, u32>,
    /// The pipeline is cut after this phase, and the graph runs as it stands there.
    #[serde(skip_serializing_if = "is_default")]
    pub stop_after: Option<String>,
}

/// A second run, shown beside the first.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Comparison {
    /// Missing if both sides run the same source.
    #[serde(skip_serializing_if = "is_default")]
    pub source: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub pipeline: Settings,
}

/// What the page shows.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct View {
    #[serde(skip_serializing_if = "is_default")]
    pub function: Option<String>,
    /// Counts the compilations of `function` from 1. Missing for the last.
    #[serde(skip_serializing_if = "is_default")]
    pub compilation: Option<u32>,
    #[serde(skip_serializing_if = "is_default")]
    pub phase: Option<String>,
    /// A step of `phase`. Missing for the end of that phase.
    #[serde(skip_serializing_if = "is_default")]
    pub step: Option<Anchor>,
    #[serde(skip_serializing_if = "is_default")]
    pub selection: Option<Anchor>,
    /// Stepping visits only the steps of this reducer.
    #[serde(skip_serializing_if = "is_default")]
    pub reducer: Option<String>,
    /// How the graph is drawn: `blocks` if missing, `sea` or `text`.
    #[serde(skip_serializing_if = "is_default")]
    pub graph: Option<String>,
    /// Only the neighbourhood of the selection is drawn.
    #[serde(skip_serializing_if = "is_default")]
    pub focus: bool,
    /// The open tabs, by name.
    #[serde(skip_serializing_if = "is_default")]
    pub tabs: Vec<String>,
}

/// Finds a step or a node by what it is about.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Anchor {
    /// The start and end of its source, in UTF-8 bytes. Missing if it has none in the script.
    #[serde(skip_serializing_if = "is_default")]
    pub at: Option<(u32, u32)>,
    /// A step's reason, or a node's operator. Missing for a selection of source text.
    #[serde(skip_serializing_if = "is_default")]
    pub name: Option<String>,
    /// How many earlier ones have the same source and name.
    #[serde(skip_serializing_if = "is_default")]
    pub skip: u32,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Why a link could not be read or written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LinkError {
    NotALink,
    LaterVersion(u32),
    CutShort,
    Damaged,
    TooLarge,
}

impl fmt::Display for LinkError {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::NotALink => write!(out, "this is not a Fanlight link: the part after # should start with \"v1.\""),
            Self::LaterVersion(version) => {
                write!(out, "this link is of version {version}, and needs a later Fanlight: this one reads {VERSION}")
            }
            Self::CutShort => write!(out, "this link is cut short: copy the whole of it again"),
            Self::Damaged => write!(out, "this link is damaged: some of its characters were changed or lost"),
            Self::TooLarge => write!(out, "a link holds at most {} MiB, and this is more", MAX_INFLATED_BYTES >> 20),
        }
    }
}

impl std::error::Error for LinkError {}

impl Link {
    /// The part of the link after `#`.
    pub fn to_fragment(&self) -> Result<String, LinkError> {
        let json = serde_json::to_vec(self).expect("a link is plain data");
        if json.len() > MAX_INFLATED_BYTES {
            return Err(LinkError::TooLarge);
        }
        // zlib's framing adds a checksum, so a changed character never gives a different program.
        Ok(format!("v{VERSION}.{}", URL_SAFE_NO_PAD.encode(compress_to_vec_zlib(&json, 9))))
    }

    /// Reads a whole link, from any host, or just its part after `#`. What mail adds is skipped: white space, and
    /// punctuation at the end.
    pub fn parse(text: &str) -> Result<Self, LinkError> {
        let fragment: String = text.rsplit('#').next().unwrap_or(text).split_whitespace().collect();
        let (version, payload) = split_version(&fragment).ok_or(LinkError::NotALink)?;
        let payload = payload.trim_end_matches(['>', ')', ']', '.', ',', ';', '"', '\'']);
        if version > VERSION {
            return Err(LinkError::LaterVersion(version));
        }
        // A cut may fall inside a group of four characters. The whole groups then tell a cut from damage.
        let whole_groups = &payload.as_bytes()[..payload.len() / 4 * 4];
        let deflated = URL_SAFE_NO_PAD.decode(payload).or_else(|_| URL_SAFE_NO_PAD.decode(whole_groups));
        let deflated = deflated.map_err(|_| LinkError::Damaged)?;
        let json =
            decompress_to_vec_zlib_with_limit(&deflated, MAX_INFLATED_BYTES).map_err(|error| match error.status {
                TINFLStatus::FailedCannotMakeProgress | TINFLStatus::NeedsMoreInput => LinkError::CutShort,
                TINFLStatus::HasMoreOutput => LinkError::TooLarge,
                _ => LinkError::Damaged,
            })?;
        serde_json::from_slice(&json).map_err(|_| LinkError::Damaged)
    }

    /// Whether `text` is meant as a link, even a broken one, and not as the name of a file.
    pub fn is_meant_by(text: &str) -> bool {
        text.starts_with("http://")
            || text.starts_with("https://")
            || text.rsplit_once('#').is_some_and(|(_, fragment)| split_version(fragment).is_some())
    }
}

fn split_version(fragment: &str) -> Option<(u32, &str)> {
    let (version, payload) = fragment.strip_prefix('v')?.split_once('.')?;
    Some((version.parse().ok().filter(|&version| version > 0)?, payload))
}
