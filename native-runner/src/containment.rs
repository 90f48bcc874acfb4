//! Gives up files, the network and new processes, so that a fault in the engine cannot hand them to a stranger's link.

use std::collections::BTreeMap;
use std::{env, process};

use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};

/// The system calls that reach nothing outside this process, whatever their arguments.
const HARMLESS: &[libc::c_long] = &[
    libc::SYS_brk,
    libc::SYS_clock_gettime,
    libc::SYS_clock_nanosleep,
    libc::SYS_close,
    libc::SYS_exit,
    libc::SYS_exit_group,
    libc::SYS_futex,
    libc::SYS_getpid,
    libc::SYS_getrandom,
    libc::SYS_gettid,
    libc::SYS_gettimeofday,
    libc::SYS_mprotect,
    libc::SYS_mremap,
    libc::SYS_munmap,
    libc::SYS_nanosleep,
    libc::SYS_restart_syscall,
    libc::SYS_rseq,
    libc::SYS_rt_sigaction,
    libc::SYS_rt_sigprocmask,
    libc::SYS_rt_sigreturn,
    libc::SYS_sched_getaffinity,
    libc::SYS_sched_yield,
    libc::SYS_set_robust_list,
    libc::SYS_setitimer,
    libc::SYS_sigaltstack,
    // The only children are scribes.
    libc::SYS_wait4,
];

/// The command's own outputs are sought among the descriptors below this.
const DESCRIPTORS_SEARCHED: i32 = 1024;

/// From now on every thread can only compute, and write to the standard streams and to the files that are open.
pub fn enter() -> Result<(), seccompiler::Error> {
    // `ENOSYS` also sends the C library from `clone3`, whose flags no filter can see, back to `clone`.
    let refusal = SeccompAction::Errno(libc::ENOSYS as u32);
    let filter = SeccompFilter::new(allowed_calls()?, refusal, SeccompAction::Allow, env::consts::ARCH.try_into()?)?;
    seccompiler::apply_filter_all_threads(&BpfProgram::try_from(filter)?)
}

/// Each call with the rules of which one must hold. No rules means any arguments.
fn allowed_calls() -> Result<BTreeMap<i64, Vec<SeccompRule>>, BackendError> {
    let rule = |argument, comparison, value: i32| {
        SeccompRule::new(vec![SeccompCondition::new(
            argument,
            SeccompCmpArgLen::Dword,
            comparison,
            u64::from(value as u32),
        )?])
    };
    let has_flag = |argument, flag: i32| Ok(vec![rule(argument, SeccompCmpOp::MaskedEq(flag as u64), flag)?]);
    let is_among = |argument, values: &[i32]| -> Result<Vec<_>, _> {
        values.iter().map(|&value| rule(argument, SeccompCmpOp::Eq, value)).collect()
    };
    let restricted: [(_, Result<_, BackendError>); 6] = [
        (libc::SYS_write, is_among(0, &outputs())),
        // -1 keeps the list from being empty, which would allow any descriptor.
        (libc::SYS_ftruncate, is_among(0, &[&[-1], &outputs()[2..]].concat())),
        (libc::SYS_mmap, has_flag(3, libc::MAP_ANONYMOUS)),
        (
            libc::SYS_madvise,
            is_among(2, &[libc::MADV_DONTNEED, libc::MADV_FREE, libc::MADV_HUGEPAGE, libc::MADV_POPULATE_WRITE]),
        ),
        (libc::SYS_clone, has_flag(0, libc::CLONE_THREAD)),
        (libc::SYS_tgkill, is_among(0, &[process::id() as i32])),
    ];
    let calls = HARMLESS.iter().map(|&call| (call, Ok(Vec::new()))).chain(restricted);
    calls.map(|(call, rules)| Ok((call, rules?))).collect()
}

/// The standard streams, and what this process opened itself. An inherited descriptor is not closed on `exec`.
fn outputs() -> Vec<i32> {
    // SAFETY: asking for a descriptor's flags changes nothing.
    let is_own = |&descriptor: &i32| unsafe { libc::fcntl(descriptor, libc::F_GETFD) } == libc::FD_CLOEXEC;
    [libc::STDOUT_FILENO, libc::STDERR_FILENO].into_iter().chain((3..DESCRIPTORS_SEARCHED).filter(is_own)).collect()
}
