//! Tries each way of installing, from a folder outside the checkout, as a new user would.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::notices;
use crate::tools::{RUNNER, project_root, target_folder};

/// The packages that make up the command, which is the last.
const PACKAGES: [&str; 3] = ["fanlight", "fanlight-toolkit", "fanlight-cli"];
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Installs from the checkout's last commit by its git URL, and then from packages of the files as they are.
pub fn check_cargo_install(shell: &Shell) -> Result<()> {
    let selection = PACKAGES.map(|name| format!("--package={name}"));
    cmd!(shell, "cargo package --quiet --allow-dirty --no-verify {selection...}").run()?;
    let url = format!("file://{}", project_root().display());
    let (folder, target) = (shell.create_temp_dir()?, target_folder().join("install"));
    let _outside = shell.push_dir(folder.path());
    // Unoptimized, since the question is only whether every file is there.
    let install = |root: &str| {
        cmd!(shell, "cargo install --quiet --debug --root {root} --target-dir {target}").args([
            "--config",
            "profile.dev.debug=false",
            "--config",
            "profile.dev.package.'*'.opt-level=0",
        ])
    };

    install("from-git").args(["--locked", "--git", &url, "fanlight-cli"]).run()?;
    check_runner(shell, &folder.path().join("from-git/bin").join(RUNNER))?;

    let mut from_packages = install("from-packages").args(["--path", &format!("fanlight-cli-{VERSION}")]);
    for name in PACKAGES {
        unpack(shell, &target_folder().join(format!("package/{name}-{VERSION}.crate")))?;
    }
    for name in &PACKAGES[..2] {
        from_packages = from_packages.args(["--config", &format!("patch.crates-io.{name}.path='{name}-{VERSION}'")]);
    }
    from_packages.run()?;
    check_runner(shell, &folder.path().join("from-packages/bin").join(RUNNER))
}

/// Unpacks a release archive, and has its command run, explain, trace and serve.
pub fn check_archive(shell: &Shell, archive: &Path) -> Result<()> {
    let folder = shell.create_temp_dir()?;
    let _outside = shell.push_dir(folder.path());
    unpack(shell, archive)?;
    let unpacked = shell.read_dir(".")?.pop().context("the archive is empty")?;
    check_runner(shell, &unpacked.join(RUNNER))?;
    let own_notices = shell.read_file(unpacked.join(notices::FILE))?;
    ensure!(own_notices.contains("regalloc2 v") && own_notices.contains("Apache License"), "notices are missing");

    let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port();
    let mut server = Command::new(unpacked.join(RUNNER));
    server.args(["serve", "--port", &port.to_string()]).current_dir(folder.path()).env("PATH", "");
    let mut server = server.stdout(Stdio::piped()).spawn()?;
    let announced = BufReader::new(server.stdout.take().expect("it is piped")).read_line(&mut String::new());
    let pages = ["", notices::FILE].map(|path| get(port, path));
    server.kill()?;
    server.wait()?;
    announced?;
    let [front, site_notices] = pages;
    ensure!(front?.contains("<title>Fanlight"), "the archive's command did not serve the playground");
    ensure!(site_notices?.contains("@codemirror/view v"), "the site's notices are missing");
    Ok(())
}

fn unpack(shell: &Shell, archive: &Path) -> Result<()> {
    Ok(cmd!(shell, "tar -xzf -").stdin(shell.read_binary_file(archive)?).quiet().run()?)
}

fn check_runner(shell: &Shell, runner: &Path) -> Result<()> {
    let script = "var k = 2; function f(x) { return k * x } for (let i = 0; i < 999; i++) f(i); print(f(21))";
    for (subcommand, expected) in [("run", "42"), ("explain", "[constant-cell]"), ("trace", "== f #1, code")] {
        let printed = cmd!(shell, "{runner} {subcommand} -").env("PATH", "").stdin(script).read()?;
        ensure!(printed.contains(expected), "`fanlight {subcommand}` did not print {expected}, but:\n{printed}");
    }
    println!("{} runs, explains and traces.", runner.display());
    Ok(())
}

fn get(port: u16, path: &str) -> Result<String> {
    let mut stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port))?;
    write!(stream, "GET /{path} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n")?;
    let mut response = String::new();
    stream.read_to_string(&mut response)?;
    Ok(response)
}
