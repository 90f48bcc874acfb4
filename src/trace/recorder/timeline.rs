//! Puts what happens to optimized code into sentences.

use indexmap::IndexSet;

use super::Scripts;
use crate::bytecode::SiteKind;
use crate::ir::{DeoptReason, describe_value};
use crate::pipeline::Job;
use crate::reducers::Dependency;
use crate::runtime::{CodePoint, DeoptFrame, DeoptValue, Vm};
use crate::tiering;
use crate::trace::{Event, EventKind, Place, Trigger};

const MOST_ASSUMPTIONS_LISTED: usize = 12;
const MOST_FRAMES_SEARCHED: usize = 8;

/// The timeline's entry for `event`, if it has one. `job` is the compilation in progress.
pub fn describe(vm: &Vm, scripts: &Scripts, job: Option<&Job>, event: tiering::Event) -> Option<Event> {
    let place_of = |point: CodePoint| -> Option<Place> {
        let location = vm.location_of(point);
        scripts.place(&location.source, location.span)
    };
    // A builtin has no line of its own, so it gets that of the call which led to it.
    let caller = || vm.call_stack(MOST_FRAMES_SEARCHED).into_iter().find_map(place_of);
    let mut details = Vec::new();
    let (kind, sentence, place) = match event {
        tiering::Event::Started(_) | tiering::Event::Placed { .. } => return None,
        tiering::Event::Compiled { dependencies, code_bytes, listing, .. } => {
            let job = job?;
            let assumptions = assumptions(vm, dependencies);
            details.extend(assumptions.iter().take(MOST_ASSUMPTIONS_LISTED).map(|text| format!("assumes that {text}")));
            if assumptions.len() > details.len() {
                details.push(format!("and {} more", assumptions.len() - details.len()));
            }
            let why = match Trigger::of(vm, job) {
                Trigger::HotCalls => "Compiled, as it was called often",
                Trigger::HotLoop => "Compiled, as a loop turned often",
                Trigger::HotResumptions => "Compiled, as it was resumed often",
                Trigger::Forced => "Compiled on what is known, as it never got hot by itself",
            };
            let size = listing.map(|_| format!(": {code_bytes} bytes of x86-64")).unwrap_or_default();
            let place = job.osr_header.and_then(|pc| place_of(CodePoint { code: job.code, pc }));
            let is_builtin = vm[job.code].bytecode().source.is_builtin;
            let place = place.or_else(|| is_builtin.then(caller).flatten());
            (EventKind::Compiled, format!("{why}{size}."), place)
        }
        tiering::Event::Abandoned(reason) => {
            let code = &vm[job?.code];
            let place = scripts.place_of(code.bytecode());
            (EventKind::Abandoned, format!("`{}` got no code: {reason}.", code.display_name()), place)
        }
        tiering::Event::EnteredLoop(header) => (
            EventKind::Entered,
            "It took over from the interpreter, in the middle of the loop.".into(),
            place_of(header).or_else(caller),
        ),
        tiering::Event::Invalidated { cause, culprit } => {
            let cause = cause.map_or("the script asked for it".into(), ToString::to_string);
            let place = culprit.and_then(|location| scripts.place(&location.source, location.span));
            (EventKind::Invalidated, format!("The code was discarded, because {cause}."), place)
        }
        tiering::Event::Deoptimized { reason, frames } => {
            let frames = &frames.frames;
            let sentence = match reason {
                Some(reason) => {
                    details.extend(frames.last().and_then(|frame| operands(vm, frame, reason)));
                    format!("A check failed. {}", reason.sentence())
                }
                None => "Its code had been discarded during a call, so the frame went on in the interpreter.".into(),
            };
            details.extend(frames.iter().rev().map(|frame| {
                let location = vm.location_of(frame.point);
                let line = place_of(frame.point)
                    .map(|place| format!(" at line {}", location.source.position(place.span.start).line));
                format!("rebuilt the frame of `{}`{}", vm[frame.point.code].display_name(), line.unwrap_or_default())
            }));
            (
                EventKind::Deoptimized,
                sentence,
                frames.iter().rev().find_map(|frame| place_of(frame.point)).or_else(caller),
            )
        }
    };
    Some(Event { kind, compilation: None, sentence, place, details })
}

/// The values that the instruction was about to work on when its check failed.
fn operands(vm: &Vm, frame: &DeoptFrame, reason: DeoptReason) -> Option<String> {
    // A check may go back to an instruction before its own, whose operands are not the ones that it met.
    let op = vm.op_at(frame.point);
    let kind = op.site().map(|site| vm[frame.point.code].bytecode().sites[site.0 as usize]);
    let count = match reason {
        DeoptReason::NeverRan => 0,
        DeoptReason::WrongCallTarget => usize::from(kind == Some(SiteKind::Call)),
        DeoptReason::WrongShape | DeoptReason::WrongField => usize::from(kind == Some(SiteKind::Property)),
        _ => 2,
    };
    let value_of = |wanted| match frame.registers.iter().find(|(register, _)| *register == wanted)?.1 {
        DeoptValue::Value(value) => Some(format!("`{}`", describe_value(vm, value))),
        DeoptValue::Cell(_) => Some("a new object".into()),
    };
    let values: Vec<String> = op.reads().iter().copied().filter_map(value_of).take(count).collect();
    (!values.is_empty()).then(|| format!("it met {}", values.join(" and ")))
}

/// What code depends on. The fields of two shapes may read alike, and are then told once.
pub fn assumptions(vm: &Vm, dependencies: &[Dependency]) -> Vec<String> {
    let distinct: IndexSet<String> = dependencies.iter().map(|dependency| dependency.describe(vm)).collect();
    distinct.into_iter().collect()
}
