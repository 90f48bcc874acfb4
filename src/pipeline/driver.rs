//! Runs a pipeline's phases over one function.

use std::fmt;

use super::phases::{GRAPH_BUILDING, Phase, REPRESENTATION, SIMPLIFICATION};
use super::{Part, Pipeline};
use crate::builder::{Root, build_root};
use crate::bytecode::Pc;
use crate::heap::{Function, Gc};
use crate::ir::{self, Graph, Schedule};
use crate::limits;
use crate::reducers::forced_exits::force_exits;
use crate::reducers::{Compilation, Dependency, Observer, Reducing};
use crate::runtime::{Loan, SharedCode, Vm};

/// What is to be compiled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Job {
    pub code: Gc<SharedCode>,
    /// The closure that the code will belong to, if it is to serve only one.
    pub closure: Option<Gc<Function>>,
    /// The running loop that the code is entered at, instead of at the function's start.
    pub osr_header: Option<Pc>,
    /// The function never got hot, so code that never ran stays in the graph.
    pub is_forced: bool,
    pub caution: Caution,
}

/// How far a function's earlier deoptimizations limit its next compilation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Caution {
    #[default]
    None,
    /// Code that never ran stays in the graph.
    KeepAllCode,
    /// The code rests on no assumption at all.
    NeverDeoptimize,
}

/// A graph that has been through all its phases.
#[derive(Debug)]
pub struct Optimized {
    pub graph: Graph,
    pub schedule: Schedule,
    pub dependencies: Vec<Dependency>,
}

/// A graph that is specialized to the heap, and has its later phases before it.
#[derive(Debug)]
pub struct Specialized {
    pub graph: Graph,
    pub compilation: Compilation,
}

impl Specialized {
    /// What it has become, once [`Pipeline::lower`] has given its `schedule`.
    pub fn finish(self, schedule: Schedule) -> Optimized {
        Optimized { graph: self.graph, schedule, dependencies: self.compilation.dependencies.into_iter().collect() }
    }
}

/// Why a compilation gave no code.
#[derive(Clone, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Abandoned {
    FunctionTooLarge {
        instructions: usize,
        registers: usize,
    },
    LoopsTooDeep {
        depth: u32,
    },
    GraphTooLarge {
        phase: &'static str,
        nodes: usize,
    },
    /// Something that the code took for granted changed before it was installed.
    AssumptionBroke(String),
    /// The back end's own reason.
    Unsupported(String),
}

impl fmt::Display for Abandoned {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::FunctionTooLarge { instructions, registers } => {
                write!(out, "the function is too large: {instructions} instructions over {registers} registers")
            }
            Self::LoopsTooDeep { depth } => {
                write!(out, "its loops nest {depth} deep, and the limit is {}", limits::OPTIMIZED_LOOP_DEPTH)
            }
            Self::GraphTooLarge { phase, nodes } => {
                write!(out, "the graph reached {nodes} nodes in {phase}, and the limit is {}", limits::GRAPH_NODES)
            }
            Self::AssumptionBroke(assumption) => write!(out, "it stopped being so that {assumption}"),
            Self::Unsupported(reason) => out.write_str(reason),
        }
    }
}

impl Pipeline {
    /// Builds the graph for `job`, and takes it through the phases. No JavaScript runs, and nothing is collected.
    pub fn optimize(
        &self,
        vm: &mut Vm,
        job: &Job,
        mut observer: Option<&mut (dyn Observer + '_)>,
    ) -> Result<Optimized, Abandoned> {
        let mut specialized = self.specialize(vm, job, observer.as_deref_mut())?;
        let schedule = self.lower(&mut { vm }, &mut specialized, observer)?;
        Ok(specialized.finish(schedule))
    }

    /// The first half of [`Pipeline::optimize`], which reads the heap and the feedback throughout.
    pub fn specialize(
        &self,
        vm: &mut Vm,
        job: &Job,
        observer: Option<&mut (dyn Observer + '_)>,
    ) -> Result<Specialized, Abandoned> {
        vm.prepare(job.code);
        let bytecode = vm[job.code].bytecode();
        let (instructions, registers) = (bytecode.ops.len(), usize::from(bytecode.register_count));
        if instructions > limits::OPTIMIZED_INSTRUCTIONS
            || instructions.saturating_mul(registers) > limits::OPTIMIZED_STATE_SIZE
        {
            return Err(Abandoned::FunctionTooLarge { instructions, registers });
        }
        let depth = vm[job.code].analyses().1.all().iter().map(|found| found.depth + 1).max().unwrap_or(0);
        if depth > limits::OPTIMIZED_LOOP_DEPTH {
            return Err(Abandoned::LoopsTooDeep { depth });
        }

        let may_deoptimize = self.has(Part::Deoptimization) && job.caution < Caution::NeverDeoptimize;
        let prunes = may_deoptimize && !job.is_forced && job.caution < Caution::KeepAllCode;
        let mut compilation = Compilation {
            closure: job.closure,
            may_deoptimize,
            has_typing: self.has(Part::Typing),
            is_forced: job.is_forced,
            prunes,
            may_be_stopped: vm.can_be_terminated(),
            ..Compilation::default()
        };
        let mut graph = Graph::new(observer.is_some());
        build_root(&mut graph, vm, Root { code: job.code, osr_header: job.osr_header, prunes });

        let observer = observer.map(|observer| observer as &mut dyn Observer);
        let vm = &mut { vm };
        let mut cx = Reducing::new(&mut graph, vm, &mut compilation, observer);
        end_phase(&mut cx, GRAPH_BUILDING)?;
        self.phases().take(self.order.specializing_phases()).try_for_each(|phase| self.run_phase(&mut cx, phase))?;
        drop(cx);
        Ok(Specialized { graph, compilation })
    }

    /// The second half, which seldom needs the heap, and so can run beside the script.
    pub fn lower(
        &self,
        vm: &mut dyn Loan,
        Specialized { graph, compilation }: &mut Specialized,
        observer: Option<&mut (dyn Observer + '_)>,
    ) -> Result<Schedule, Abandoned> {
        let observer = observer.map(|observer| observer as &mut dyn Observer);
        let mut cx = Reducing::new(graph, vm, compilation, observer);
        self.phases().skip(self.order.specializing_phases()).try_for_each(|phase| self.run_phase(&mut cx, phase))?;
        drop(cx);
        graph.shrink();
        Ok(Schedule::new(graph))
    }

    fn run_phase(&self, cx: &mut Reducing, Phase { name, steps }: &Phase) -> Result<(), Abandoned> {
        let keeps_types = cfg!(debug_assertions)
            && *name == SIMPLIFICATION
            && cx.compilation.has_typing
            && ir::verify_operand_types(cx.graph).is_ok();
        steps.iter().for_each(|step| step.run(cx, self));
        if let Some(interval) = self.probes.deopt_every.filter(|_| *name == REPRESENTATION) {
            force_exits(cx, interval);
        }
        end_phase(cx, name)?;
        if keeps_types {
            insist(cx, name, ir::verify_operand_types(cx.graph));
        }
        Ok(())
    }
}

fn end_phase(cx: &mut Reducing, phase: &'static str) -> Result<(), Abandoned> {
    cx.end_phase(phase);
    let nodes = cx.graph.node_count();
    if nodes > limits::GRAPH_NODES {
        return Err(Abandoned::GraphTooLarge { phase, nodes });
    }
    if cfg!(debug_assertions) {
        insist(cx, phase, ir::verify(cx.graph, phase == REPRESENTATION));
    }
    Ok(())
}

fn insist(cx: &Reducing, phase: &str, verdict: Result<(), ir::Malformed>) {
    if let Err(fault) = verdict {
        let function = cx.vm[cx.graph.functions[0].code].display_name();
        let line = |node| ir::print_node(cx.vm, cx.graph, node);
        let nodes: Vec<String> = cx.graph.live_nodes().take(2000).map(line).collect();
        panic!("{}\nafter {phase} of {function}, {}: {}", nodes.join("\n"), line(fault.node), fault.problem);
    }
}
