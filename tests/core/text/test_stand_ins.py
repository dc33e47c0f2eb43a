"""What stands in for the standard library on the hot paths gives the same answers."""

import shlex
import subprocess
import sys
from collections import Counter

from hypothesis import given
from hypothesis import strategies as st
from support import REPO

from memvault.core.text.shell_lines import sh_line
from memvault.core.text.stand_ins import cached_property, lru_cache, tally


@given(st.lists(st.text("aZ0-_./:@%+=,'\"$ \\\n*é~", max_size=6), max_size=4))
def test_a_line_for_sh(words):
    assert sh_line(words) == shlex.join(words)


@given(st.text("abc"))
def test_a_tally(letters):
    assert list(tally(letters).items()) == list(Counter(letters).items())


def test_a_cache_computes_once_until_it_is_full():
    asked = []
    is_odd = lru_cache(maxsize=2)(lambda n: asked.append(n) or bool(n % 2))
    assert [is_odd(n) for n in (1, 2, 1, 2, 3, 1)] == [True, False, True, False, True, True]
    assert asked == [1, 2, 3, 1]


def test_a_property_is_computed_once_for_each_object():
    class Thing:
        @cached_property
        def parts(self):
            return []

    first, second = Thing(), Thing()
    assert first.parts is first.parts
    assert first.parts is not second.parts


def test_a_program_that_imports_memvault_first_still_gets_the_real_functools_and_sqlite():
    program = f"""
import sys
sys.path.insert(0, {str(REPO / "src")!r})
import memvault.core.store.cache, functools, sqlite3
db = sqlite3.connect(":memory:", cached_statements=2)
outer = db.execute("SELECT 1 UNION SELECT 2")
inner = [db.execute(sql).fetchall() for sql in ("SELECT 1 UNION SELECT 2", "SELECT 3", "SELECT 4", "SELECT 5")]
print(functools.reduce(max, outer), inner[0])
"""
    done = subprocess.run([sys.executable, "-S", "-c", program], capture_output=True, text=True, check=True)
    assert done.stdout == "(2,) [(1,), (2,)]\n"
