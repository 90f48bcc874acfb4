//! `fanlight completions`: the scripts that shells complete the command with.

use clap::CommandFactory;
use clap_complete::Shell;

use crate::arguments::Command;
use crate::output;

/// The generated function takes a whole word for one value, so this hands it the part after the last comma.
const BASH_LISTS: &str = r#"
_fanlight_lists() {
    local earlier=
    [[ $3 == --disable || $3 == --limit || $3 == --beside ]] && earlier=${2%"${2##*,}"}
    _fanlight "$1" "${2#"$earlier"}" "$3"
    COMPREPLY=("${COMPREPLY[@]/#/$earlier}")
}
complete -F _fanlight_lists -o bashdefault -o default fanlight
"#;

pub fn print(shell: Shell) {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Command::command(), "fanlight", &mut script);
    output::write(&String::from_utf8_lossy(&script));
    if shell == Shell::Bash {
        output::write(BASH_LISTS);
    }
}
