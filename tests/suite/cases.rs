//! The programs that break a JIT's assumptions, in every tier and under every setting of the pipeline.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use fanlight::pipeline::{Order, Part, Pipeline};
use fanlight::tiering::Tier;
use strum::VariantArray;

use crate::support::{Run, Script, optimizing_tiers, script};

/// A program with what it must print.
struct Case {
    name: String,
    script: Script,
    expected: String,
}

impl Case {
    fn load(folder: &str, name: &str) -> Case {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(folder).join(name);
        let [source, expected] =
            ["js", "out"].map(|extension| fs::read_to_string(path.with_extension(extension)).unwrap());
        Case { name: name.to_owned(), script: script(&source), expected }
    }

    /// Runs under the settings that `adjust` makes, which `label` names, and checks all that holds for any.
    fn check(&self, label: &str, tier: Tier, adjust: impl FnOnce(Script) -> Script) -> Run {
        let run = adjust(self.script.clone().tier(tier)).run();
        let context = format!("{} in the {tier} tier, {label}", self.name);
        assert_eq!(run.output, self.expected, "{context}");
        assert!(run.stats.abandoned.is_empty(), "{context}: {:?}", run.stats.abandoned);
        assert_eq!(run.stats.entries > 0, tier != Tier::Interpreter, "{context}: whether optimized code was entered");
        run
    }
}

fn check_case(name: &str, expected_reasons: &[&str]) {
    let case = Case::load("cases", &name.replace('_', "-"));
    case.check("as it is", Tier::Interpreter, |script| script);
    let mut histories = Vec::new();
    for tier in optimizing_tiers() {
        let run = case.check("as it is", tier, |script| script);
        let reasons: BTreeSet<&str> = run.stats.deoptimizations.iter().map(|discard| discard.reason).collect();
        assert!(expected_reasons.iter().all(|reason| reasons.contains(reason)), "in the {tier} tier: {reasons:?}");
        histories.push(run.deoptimizations());

        case.check("eagerly", tier, Script::eager);
        case.check("under collector stress", tier, Script::gc_stress);
        for &order in &Order::VARIANTS[1..] {
            case.check(&format!("in the order {order}"), tier, |script| script.order(order));
        }
        for &part in Part::VARIANTS {
            let run = case.check(&format!("without {part}"), tier, |script| script.without(&[part]));
            assert!(part != Part::Deoptimization || run.deoptimizations().is_empty(), "{:?}", run.deoptimizations());
        }
    }
    assert!(histories.iter().all(|history| *history == histories[0]), "the tiers differ: {histories:#?}");
    for phase in Pipeline::default().phase_names().take_while(|&phase| phase != "representation") {
        case.check(&format!("after {phase}"), Tier::Graph, |mut script| {
            script.pipeline.stop_after(phase).unwrap();
            script
        });
    }
}

/// A test for each case, with reasons for which its code must be discarded under the default settings.
macro_rules! cases {
    ($($name:ident: $reasons:expr,)*) => {
        $(#[test]
        fn $name() {
            check_case(stringify!($name), &$reasons);
        })*

        #[test]
        fn every_case_is_listed() {
            assert_eq!(programs_in("cases"), [$(stringify!($name).replace('_', "-")),*]);
        }
    };
}

fn programs_in(folder: &str) -> Vec<String> {
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(folder)).unwrap();
    let names = entries.filter_map(|entry| Some(entry.ok()?.file_name().to_str()?.strip_suffix(".js")?.to_owned()));
    names.collect::<BTreeSet<_>>().into_iter().collect()
}

cases! {
    array_element_kinds: [],
    array_holes_prototype: [],
    array_length_changes: [],
    array_typed_views: [],
    context_const_before_init: [],
    context_hidden_writers: [],
    context_per_iteration_let: [],
    context_shared_code: [],
    context_slot_assigned_late: [],
    control_for_of_close: [],
    control_osr_nested_labels: [],
    control_overflow_and_jobs: [],
    control_switch_and_generators: [],
    convert_cached_conversions: [],
    convert_late_bigint_symbol: [],
    convert_loose_equality: [],
    convert_plus_string_number: [],
    convert_valueof_order_count: [],
    gc_contexts_and_globals: [],
    gc_live_in_registers: [],
    gc_old_table_young_entries: [],
    global_cell_states: [],
    global_delete_and_recreate: [],
    global_lexical_tdz: [],
    global_reassign_on_stack: [],
    global_redefine_accessor_readonly: [],
    inline_arguments_rest_defaults: [],
    inline_constructor_result: [],
    inline_nested_deopt: [],
    inline_target_and_accessors: [],
    inline_throw_finally: [],
    number_divide_modulo: [],
    number_int32_overflow: [],
    number_math_and_nan: [],
    number_negative_zero: [],
    number_uint32_shifts: [],
    object_alias_loads: [],
    object_escape_materialize: [],
    object_frozen_and_fields: [],
    object_prototype_mutation: [],
}

#[test]
fn the_language_tests_print_what_node_prints() {
    for name in programs_in("language") {
        let case = Case::load("language", &name);
        case.check("as it is", Tier::Interpreter, |script| script);
        case.check("under collector stress", Tier::Interpreter, Script::gc_stress);
        optimizing_tiers().for_each(|tier| _ = case.check("eagerly", tier, Script::eager));
    }
}
