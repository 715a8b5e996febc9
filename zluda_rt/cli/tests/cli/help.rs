//! The help, the man pages and the completions.

use std::process::Command;

use crate::{built, stdout_of};

#[test]
fn every_command_has_examples_a_man_page_and_completions() {
    let folder = tempfile::tempdir().unwrap();
    let tool =
        |arguments: &[&str]| stdout_of(Command::new(built()).current_dir(&folder).args(arguments));
    tool(&["manual", "."]);
    let (help, completions) = (tool(&["--help"]), tool(&["completions", "fish"]));
    let rows = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let rows =
        rows.take_while(|row| !row.starts_with("  help ")).filter(|row| !row.starts_with("   "));
    let commands: Vec<_> = rows.filter_map(|row| row.split_whitespace().next()).collect();
    assert!(commands.contains(&"run") && commands.contains(&"cache"), "{help}");
    for command in commands {
        let own_help = tool(&[command, "--help"]);
        let (_, examples) = own_help.split_once("Examples:").expect(command);
        assert!(examples.contains(&format!("zluda-rt {command}")), "{examples}");
        assert!(folder.path().join(format!("zluda-rt-{command}.1")).exists(), "{command}");
        assert!(completions.contains(&format!("-a \"{command}\"")), "{command}");
    }
}
