//! Gets the browsers for the page's tests.

use std::env;
use std::path::PathBuf;

use anyhow::{Context, Result};
use xshell::{Cmd, Shell, cmd};

use crate::site;
use crate::tools::{conda_packages, program};

/// The setting that names the browser's executable. `www/playwright.config.ts` reads it too.
const SETTING: &str = "FANLIGHT_CHROMIUM";

/// The command that runs a script of `www/package.json` that needs the browser.
pub fn script<'a>(shell: &'a Shell, name: &str) -> Result<Cmd<'a>> {
    Ok(site::script(shell, name)?.envs(find_or_install(shell)?.map(|path| (SETTING, path))))
}

/// Tries the built site in the system's Firefox and WebKit.
pub fn check_others(shell: &Shell) -> Result<()> {
    let advice = "on Debian, install firefox-esr, webkit2gtk-driver, xvfb and xauth";
    program("firefox").and(program("WebKitWebDriver")).and(program("xvfb-run")).context(advice)?;
    let mut folders: Vec<PathBuf> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
    if program("geckodriver").is_err() {
        folders.push(conda_packages(shell, "geckodriver", &["geckodriver"])?);
    }
    Ok(site::script(shell, "browsers")?.env("PATH", env::join_paths(folders)?).run()?)
}

/// Finds or installs a Chromium. `None` stands for the one that Playwright manages.
pub fn find_or_install(shell: &Shell) -> Result<Option<PathBuf>> {
    let on_path = || ["chromium", "chromium-browser", "google-chrome"].into_iter().find_map(|name| program(name).ok());
    if let Some(browser) = env::var_os(SETTING).map(PathBuf::from).or_else(on_path) {
        return Ok(Some(browser));
    }
    if can_install_from_debian(shell) {
        let _unattended = shell.push_env("DEBIAN_FRONTEND", "noninteractive");
        cmd!(shell, "apt-get update -qq").run()?;
        cmd!(shell, "apt-get install -qq --no-install-recommends chromium fonts-dejavu-core").ignore_stdout().run()?;
        return program("chromium").map(Some);
    }
    let npm = program("npm")?;
    cmd!(shell, "{npm} --prefix www exec -- playwright install chromium").run()?;
    Ok(None)
}

/// Whether we are root on Debian itself. Ubuntu's package is a snap, which does not run in a container.
fn can_install_from_debian(shell: &Shell) -> bool {
    let is_debian = shell.read_file("/etc/os-release").is_ok_and(|text| text.lines().any(|line| line == "ID=debian"));
    is_debian && cmd!(shell, "id -u").quiet().read().is_ok_and(|user| user == "0")
}
