//! A link runs without files, network or new processes. Each test uses only its own files and child processes.

#[path = "../../src/containment.rs"]
mod filter;

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::process::CommandExt;
use std::process::{self, Command};
use std::sync::mpsc;
use std::time::{Duration, Instant};
use std::{env, thread};

use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};

use crate::support::*;

/// Each thread's number of filters, and whether it can gain no privileges.
fn filters_of(process: u32) -> Vec<(u32, bool)> {
    let of_thread = |thread: io::Result<fs::DirEntry>| {
        let status = fs::read_to_string(thread.ok()?.path().join("status")).ok()?;
        let field = |name| status.lines().find_map(|line| line.strip_prefix(name)?.trim().parse::<u32>().ok());
        Some((field("Seccomp_filters:")?, field("NoNewPrivs:")? == 1))
    };
    fs::read_dir(format!("/proc/{process}/task")).unwrap().filter_map(of_thread).collect()
}

/// What a container has already put on the tests.
fn inherited_filters() -> u32 {
    filters_of(process::id())[0].0
}

#[test]
fn every_subcommand_that_executes_a_link_is_contained() {
    let link = link_to("for (;;);");
    for subcommand in ["run", "explain", "trace", "check"] {
        let mut child = start(&mut command(&format!("{subcommand} --timeout 60 {link}")), "");
        let deadline = Instant::now() + Duration::from_secs(60);
        // The second thread is the watchdog, which starts with the script.
        while filters_of(child.id()).len() < 2 && Instant::now() < deadline {
            thread::sleep(Duration::from_millis(2));
        }
        let threads = filters_of(child.id());
        child.kill().unwrap();
        child.wait().unwrap();
        let is_contained = |&thread: &(u32, bool)| thread == (inherited_filters() + 1, true);
        assert!(threads.len() >= 2 && threads.iter().all(is_contained), "{subcommand}: {threads:?}");
    }
}

#[test]
fn only_trust_lifts_the_containment() {
    let link = link_to("print('started'); setTimeout(() => {}, 6e4)");
    for (options, added) in [("", 1), ("--trust-link", 0)] {
        let mut child = start(&mut command(&format!("run {options} {link}")), "");
        BufReader::new(child.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
        let threads = filters_of(child.id());
        child.kill().unwrap();
        child.wait().unwrap();
        assert_eq!(threads[0].0, inherited_filters() + added);
    }
}

#[test]
fn a_contained_link_can_do_all_that_a_script_may() {
    let link = link_to(
        "function f(x) { return x * 2 } let kept = [];
         for (let i = 0; i < 1e5; i++) kept.push({ value: f(i) });
         for (let i = 0; i < 200; i++) print(i, /a+b/.test('aab'), eval('[[[1]]]').length, Math.random() < 1);
         setTimeout(() => print(Date.now() > 0, performance.now() > 0, new Date(0).getTimezoneOffset()), 5)",
    );
    let outcome = finish(command(&format!("run --timeout 60 --stats contained.json {link}")).env("TZ", "UTC"), "");
    assert_eq!((outcome.status, outcome.stderr.as_str()), (Some(0), ""));
    assert!(outcome.stdout.ends_with("199 true 1 true\ntrue true 0\n"), "{}", outcome.stdout);
    assert!(fs::read_to_string(temporary("contained.json")).unwrap().contains("code_bytes"));
    let saved = fanlight(&format!("trace --output contained.trace {link}"), "");
    assert!(saved.status == Some(0) && saved.stderr.starts_with("Saved"), "{saved:?}");
    assert!(fs::metadata(temporary("contained.trace")).unwrap().len() > 0);
}

#[test]
fn a_link_is_refused_where_it_cannot_be_contained() {
    let (calls, architecture) = ([(libc::SYS_seccomp, Vec::new())].into(), env::consts::ARCH.try_into().unwrap());
    let filter =
        SeccompFilter::new(calls, SeccompAction::Allow, SeccompAction::Errno(libc::EPERM as u32), architecture);
    let without_seccomp = BpfProgram::try_from(filter.unwrap()).unwrap();
    let mut command = command(&format!("run {}", link_to("print('ran')")));
    // SAFETY: applying a filter makes two system calls, and allocates nothing.
    unsafe {
        command.pre_exec(move || seccompiler::apply_filter(&without_seccomp).map_err(|_| io::ErrorKind::Other.into()))
    };
    let outcome = finish(&mut command, "");
    outcome.says(2, "does not let it be contained");
    assert_eq!(outcome.stdout, "");
}

/// No script can make a system call, so a copy of this test plays the engine that went wrong.
#[test]
fn the_filter_denies_files_network_and_processes() {
    const NAME: &str = "the_filter_denies_files_network_and_processes";
    if env::var_os(NAME).is_some() {
        try_everything();
    }
    let mut command = Command::new(env::current_exe().unwrap());
    let outcome = finish(command.args(["--exact", &format!("containment::{NAME}"), "--nocapture"]).env(NAME, "1"), "");
    assert!(outcome.status == Some(0) && outcome.stdout.contains("all were denied"), "{outcome:?}");
    assert_eq!(fs::read_to_string(temporary("contained-output")).unwrap(), "written");
    assert_eq!(fs::read_to_string(temporary("contained-secret")).unwrap(), "secret");
}

fn try_everything() -> ! {
    let (secret, program) = (temporary("contained-secret"), env::current_exe().unwrap());
    fs::write(&secret, "secret").unwrap();
    let mut output = File::create(temporary("contained-output")).unwrap();
    let opened = File::options().read(true).write(true).open(&secret).unwrap();
    // SAFETY: the copy is a new descriptor. Like an inherited one, it is not closed on `exec`.
    let mut inherited = unsafe { File::from_raw_fd(libc::dup(opened.as_raw_fd())) };
    drop(opened);
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let (proceed, contained) = mpsc::channel();
    let earlier_thread = thread::spawn(move || contained.recv().map(|secret| fs::read(secret).map(drop)).unwrap());

    filter::enter().unwrap();
    proceed.send(secret.clone()).unwrap();
    let attempts = [
        ("reading", fs::read(&secret).map(drop)),
        ("reading in an earlier thread", earlier_thread.join().unwrap()),
        (
            "reading in a later thread",
            thread::scope(|scope| scope.spawn(|| fs::read(&secret).map(drop)).join().unwrap()),
        ),
        ("writing", fs::write(&secret, "changed")),
        ("removing", fs::remove_file(&secret)),
        ("listing", fs::read_dir(temporary("")).map(drop)),
        ("reading what was inherited", inherited.read(&mut [0]).map(drop)),
        ("writing what was inherited", inherited.write_all(b"changed")),
        ("connecting", TcpStream::connect(address).map(drop)),
        ("starting a process", Command::new(&program).arg("--list").status().map(drop)),
        ("becoming another program", Err(Command::new(&program).arg("--list").exec())),
    ];
    for (attempt, result) in attempts {
        assert_eq!(result.map_err(|error| error.raw_os_error()), Err(Some(libc::ENOSYS)), "{attempt}");
    }
    output.write_all(b"written").unwrap();
    println!("all were denied");
    process::exit(0)
}
