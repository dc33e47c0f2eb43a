"""The shortcut past the `json` package gives what that package would."""

import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import REPO

from memvault.core.text.ndjson import json_line, parse_json

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda members: st.lists(members, max_size=3) | st.dictionaries(st.text(), members, max_size=3),
    max_leaves=6,
)


@given(VALUES, st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-le"]))
def test_a_value_goes_both_ways(value, encoding):
    line = json_line([value])
    assert line.splitlines() == [line]
    assert json.loads(line) == parse_json(line) == [value]
    assert parse_json(f" {json.dumps([value], indent=1)}\r\n".encode(encoding)) == [value]


@pytest.mark.parametrize("text", ["", "{", '{"a":}', '"torn', "{} {}", '"\t"', "[1,]", "\x0b1"])
def test_bad_json_is_a_value_error_in_a_process_that_has_not_loaded_json(text):
    program = "import sys; from memvault.core.text.ndjson import parse_json; parse_json(sys.argv[1])"
    done = subprocess.run([sys.executable, "-S", "-c", program, text], cwd=REPO / "src", capture_output=True, text=True)
    assert done.stderr.splitlines()[-1].startswith("json.decoder.JSONDecodeError")
