"""What holds the tutorial against the real output can fail."""

import pytest

from tests.transcripts import Step, steps


def test_a_block_is_split_into_commands_and_their_output():
    page = "```console\n$ true\n$ cat <<EOF\n$ a\nEOF\nb\n\nc\n$ date\n...\n```\n\n```sh\n$ ignored\n```\n"
    assert steps(page) == [Step("true", ""), Step("cat <<EOF\n$ a\nEOF", "b\n\nc\n"), Step("date", "...\n")]


@pytest.mark.parametrize(
    ("shown", "output", "same"),
    [
        ("2 of 2\nready", "2  of 2 ready\n", True),
        ("...\nready (...)\n...", "a\nready (p4d-0)\nb", True),
        ("2 of 2", "1 of 2", False),
        ("ready", "ready\nwarning", False),
        ("", "warning", False),
        ("a ... b", "b a", False),
        ("1.5", "125", False),
    ],
)
def test_only_a_cut_stands_for_other_text(shown, output, same):
    assert Step("", shown).shows(output) is same
