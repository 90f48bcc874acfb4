//! The programs that break a JIT's assumptions, in every tier and under every setting of the pipeline.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use fanlight::pipeline::{Order, Part, Pipeline};
use fanlight::tiering::Tier;
use strum::VariantArray;

use crate::support::{Run, Script, optimizing_tiers, script};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases");

/// A program with what it must print.
struct Case {
    name: String,
    script: Script,
    expected: String,
}

impl Case {
    fn load(name: &str) -> Case {
        let path = Path::new(FOLDER).join(name);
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
    let case = Case::load(&name.replace('_', "-"));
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
    }
    assert!(histories.iter().all(|history| *history == histories[0]), "the tiers differ: {histories:#?}");
    // Both tiers run the same graph, so the quicker one serves for the many parts.
    let quickest = optimizing_tiers().last().unwrap();
    case.check("on the second thread", quickest, |script| script.on_second_thread().eager());
    case.check("on the second thread, under collector stress", quickest, |script| {
        script.on_second_thread().gc_stress()
    });
    for &part in Part::VARIANTS {
        let run = case.check(&format!("without {part}"), quickest, |script| script.without(&[part]));
        assert!(part != Part::Deoptimization || run.deoptimizations().is_empty(), "{:?}", run.deoptimizations());
    }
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
            assert_eq!(case_names(), [$(stringify!($name).replace('_', "-")),*]);
        }
    };
}

fn case_names() -> Vec<String> {
    let entries = fs::read_dir(FOLDER).unwrap();
    let names = entries.filter_map(|entry| Some(entry.ok()?.file_name().to_str()?.strip_suffix(".js")?.to_owned()));
    names.collect::<BTreeSet<_>>().into_iter().collect()
}

cases! {
    array_element_kinds: ["shape-left", "wrong-shape", "not-number"],
    array_holes_prototype: ["out-of-bounds", "protector-broken"],
    array_lanes_beyond_break: [],
    array_lanes_beyond_type: [],
    array_length_changes: ["out-of-bounds"],
    array_old_queue: [],
    array_popped_length_as_index: [],
    array_range_beyond_break: ["overflow", "out-of-bounds"],
    array_reload_after_store: [],
    array_site_widened_while_running: ["allocation-site-widened"],
    array_stable_kind_widened: [],
    array_typed_views: ["out-of-bounds", "not-number"],
    context_const_before_init: ["hole"],
    context_hidden_writers: ["not-int32"],
    context_of_other_closure: [],
    context_per_iteration_let: ["not-int32"],
    context_restored_elsewhere: [],
    context_restored_in_running_loop: [],
    context_restored_too_shallow: [],
    context_restored_when_inlined: [],
    context_shared_code: ["wrong-call-target"],
    context_slot_assigned_late: ["not-int32", "wrong-call-target"],
    control_every_builtin_called: [],
    control_for_of_close: ["never-ran", "protector-broken"],
    control_generator_reused_register: [],
    control_osr_nested_labels: ["never-ran", "not-int32"],
    control_overflow_and_jobs: ["never-ran"],
    control_switch_and_generators: ["never-ran", "not-int32"],
    convert_bigint_times_one: [],
    convert_cached_conversions: ["not-int32", "not-number"],
    convert_late_bigint_symbol: ["not-int32", "not-number"],
    convert_loose_equality: ["not-int32", "not-string", "not-receiver"],
    convert_oddballs_in_arithmetic: [],
    convert_plus_string_number: ["not-int32", "not-string"],
    convert_typeof_object: [],
    convert_unboxed_ahead_of_test: ["never-ran"],
    convert_valueof_order_count: ["not-int32", "not-number"],
    gc_contexts_and_globals: ["field-widened"],
    gc_list_header_moved: [],
    gc_live_in_registers: ["not-number"],
    gc_old_table_young_entries: ["never-ran"],
    global_cell_states: ["cell-changed", "wrong-value", "shape-left"],
    global_delete_and_recreate: ["cell-retired"],
    global_inherited_then_pinned: ["cell-retired"],
    global_lexical_tdz: ["never-ran"],
    global_reassign_on_stack: ["cell-changed"],
    global_redefine_accessor_readonly: ["cell-retired", "read-only-changed"],
    inline_arguments_rest_defaults: ["not-int32", "overflow"],
    inline_bound_missing_arguments: [],
    inline_call_on_no_function: [],
    inline_constructor_result: ["not-int32", "never-ran"],
    inline_nested_deopt: ["not-int32", "overflow"],
    inline_own_accessors: ["wrong-call-target"],
    inline_parameter_beside_rest: [],
    inline_spread_custom_iterator: [],
    inline_target_and_accessors: ["wrong-call-target", "not-int32"],
    inline_throw_finally: ["never-ran"],
    inline_varying_constructors: ["cell-retired"],
    number_boxed_then_narrowed: [],
    number_divide_modulo: ["overflow"],
    number_int32_field_unchecked: [],
    number_int32_overflow: ["overflow"],
    number_math_and_nan: ["wrong-call-target"],
    number_negative_zero: ["overflow"],
    number_range_under_branch: [],
    number_uint32_in_memory: ["not-safe-integer"],
    number_uint32_shifts: ["not-int32"],
    number_zero_product: [],
    object_alias_loads: ["wrong-shape"],
    object_constant_field_reshaped: [],
    object_escape_materialize: ["not-int32", "never-ran"],
    object_forwarded_property_list: [],
    object_frozen_and_fields: ["wrong-shape", "field-widened"],
    object_listed_keys: [],
    object_own_and_absent_keys: [],
    object_prototype_mutation: ["cell-changed", "cell-retired", "wrong-shape"],
    object_proxy_or_plain_in_loop: [],
    object_shared_fields: ["wrong-field"],
    string_check_on_narrower_value: [],
}
