//! `fanlight serve`: finds the playground's files, and serves them.

use std::env;
use std::path::PathBuf;

use clap::Args;
use fanlight_toolkit::server::{self, DEFAULT_PORT, FRONT_PAGE};

use crate::exit::Problem;
use crate::output;

const HOW_TO_GET_THE_SITE: &str = "this build of fanlight came without the playground. Either
  - unpack a release archive, whose fanlight has the folder `site` beside it, or
  - run `cargo xtask serve` in a checkout of Fanlight, or
  - run `cargo xtask site` there, and then `fanlight serve --site www/dist`";

#[derive(Args)]
pub struct ServeOptions {
    /// The playground's files [default: the folder `site` beside this program]
    #[arg(long, value_name = "DIR")]
    site: Option<PathBuf>,
    /// The port on 127.0.0.1
    #[arg(long, default_value_t = DEFAULT_PORT, value_parser = clap::value_parser!(u16).range(1..))]
    port: u16,
}

pub fn serve(ServeOptions { site, port }: ServeOptions) -> Result<(), Problem> {
    let is_site = |folder: &PathBuf| folder.join(FRONT_PAGE).is_file();
    let site = match site {
        Some(given) if is_site(&given) => given,
        Some(given) => {
            return Err(Problem::usage(format!("{} is not the playground: it has no {FRONT_PAGE}", given.display())));
        }
        None => {
            let beside =
                env::current_exe().and_then(|path| path.canonicalize()).map(|path| path.with_file_name("site"));
            beside.ok().filter(is_site).ok_or_else(|| Problem::usage(HOW_TO_GET_THE_SITE))?
        }
    };
    let announce = |address: &str| output::write(&format!("The playground is at {address} until you press Ctrl+C.\n"));
    server::serve(&site, port, announce).map_err(Problem::usage)
}
