//! The link codec. The pinned links were written by another zlib, and must stay readable for good.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use fanlight::trace::link::{Anchor, Comparison, Link, LinkError, MAX_INFLATED_BYTES, Settings, View};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const PLAIN: &str = "v1.eNqrVirOLy1KTlWyUiooyswr0TDUVKoFAFF3Bvs";
const EVERY_FIELD: &str = "v1.eNpdkEFPwzAMhf9K5XMqtRNC2hAHrlx3ZBPyEre1SJMoSYdg6n8nbseYuCV-_p79fIHkp6gJdnDGWB2mpqFt9Vy1TwcHCgIHsuyKfAHDCU-2PN-AXSmy6-GowEdDseDYZYr1TVFA2IuQ40QKLI-ck9gsHVQbCnmA3WZWkLIP7wtebPJXELyUtR8DRk7eCXZbs_231t2YuVBnpk8pd5PTmYWFDlYztrhWNsVhwCRuKZBmtPy9SrIMBeExl6AP6rEkdDhKq_YuZXS51mStdH5w6WwlAFm6DruCW9U2f-Tr_sUYiRTJTHqJeXenPmIYZBXC8uu8ntLv1TKektw787jmPc7zD3lzkIc";
const UNKNOWN_FIELDS: &str = "v1.eNqrVirOLy1KTlWyUjJU0lEqy0wtV7KqVqrKz89VsjKu1VEqyUjNBcmmJBZlK9UCAGWNDvM";

fn of_source(source: &str) -> Link {
    Link { source: source.into(), ..Link::default() }
}

#[test]
fn version_1_links_keep_their_meaning() {
    assert_eq!(Link::parse(PLAIN), Ok(of_source("print(1)")));
    assert_eq!(Link::parse(UNKNOWN_FIELDS), Ok(of_source("1")));
    let expected = Link {
        source: "var é = 1;\n".into(),
        pipeline: Settings {
            disable: vec!["inlining".into()],
            order: Some("after-inlining".into()),
            eager: true,
            limits: [("inline-depth".into(), 2)].into(),
            stop_after: Some("typing".into()),
        },
        comparison: Some(Comparison {
            source: Some("1".into()),
            pipeline: Settings { eager: true, ..Settings::default() },
        }),
        view: View {
            function: Some("f".into()),
            compilation: Some(2),
            phase: Some("specialization".into()),
            step: Some(Anchor { at: Some((4, 6)), name: Some("constant-cell".into()), skip: 1 }),
            selection: Some(Anchor { at: Some((9, 10)), name: Some("JSAdd".into()), skip: 0 }),
            reducer: Some("inlining".into()),
            graph: Some("sea".into()),
            focus: true,
            tabs: vec!["timeline".into()],
        },
    };
    assert_eq!(Link::parse(EVERY_FIELD).as_ref(), Ok(&expected));
    assert_eq!(Link::parse(&expected.to_fragment().unwrap()), Ok(expected));
}

#[test]
fn only_departures_from_the_default_are_written() {
    assert_eq!(serde_json::to_string(&of_source("1")).unwrap(), r#"{"source":"1"}"#);
}

#[test]
fn the_host_and_line_breaks_do_not_matter() {
    let (head, tail) = PLAIN.split_at(12);
    assert_eq!(Link::parse(&format!("https://example.org/a/b?c#{head}\r\n  {tail}\n")), Ok(of_source("print(1)")));
}

#[test]
fn links_are_told_from_file_names() {
    assert!(["#v1.abc", "https://example.org/", "example.org/#v7."].into_iter().all(Link::is_meant_by));
    assert!(!["v1.js", "notes#1.js", "-"].into_iter().any(Link::is_meant_by));
}

#[test]
fn a_link_cut_anywhere_says_so() {
    for length in "v1.".len()..EVERY_FIELD.len() {
        assert_eq!(Link::parse(&EVERY_FIELD[..length]), Err(LinkError::CutShort), "cut at {length}");
    }
}

#[test]
fn a_changed_character_never_gives_another_program() {
    for index in "v1.".len()..EVERY_FIELD.len() {
        let mut text = EVERY_FIELD.to_string();
        text.replace_range(index..=index, if &text[index..=index] == "A" { "g" } else { "A" });
        assert!(Link::parse(&text).is_err(), "changed at {index}");
    }
    assert_eq!(Link::parse("v1.é!?*é"), Err(LinkError::Damaged));
}

#[test]
fn other_versions_and_other_text_are_named() {
    assert_eq!(Link::parse("#v2.anything"), Err(LinkError::LaterVersion(2)));
    assert_eq!(Link::parse("https://example.org/#section"), Err(LinkError::NotALink));
}

#[test]
fn size_is_limited_both_ways() {
    let large = " ".repeat(MAX_INFLATED_BYTES + 1);
    assert_eq!(of_source(&large).to_fragment(), Err(LinkError::TooLarge));
    let payload = URL_SAFE_NO_PAD.encode(miniz_oxide::deflate::compress_to_vec_zlib(large.as_bytes(), 1));
    assert_eq!(Link::parse(&format!("v1.{payload}")), Err(LinkError::TooLarge));
}

#[test]
fn thirty_lines_fit_in_two_thousand_characters() {
    let source: Vec<_> = include_str!("../../bench/numeric-nbody.js").lines().take(30).collect();
    let link = Link { source: source.join("\n"), ..Link::parse(EVERY_FIELD).unwrap() };
    assert!(link.to_fragment().unwrap().len() < 1900);
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_text_comes_back(source in "(?s).*", disable in prop::collection::vec(".*", 0..3), at: Option<(u32, u32)>) {
        let mut link = of_source(&source);
        link.pipeline.disable = disable;
        link.view.step = Some(Anchor { at, ..Anchor::default() });
        prop_assert_eq!(Link::parse(&link.to_fragment().unwrap()), Ok(link));
    }

    #[test]
    fn noise_is_refused(payload in "[A-Za-z0-9_é-]{0,80}") {
        let fragment = format!("v1.{payload}");
        prop_assert!(Link::parse(&fragment).is_err());
    }
}
