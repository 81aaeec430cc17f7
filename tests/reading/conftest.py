import ast
import re
import shlex

import pytest

import exactbnp as eb


def abundances(reading):
    found = {name: [i for i, c in sample.counts[::-1] for _ in range(c)] for name, sample in reading.samples.items()}
    return found if reading.by_site else next(iter(found.values()))


@pytest.fixture
def saved(tmp_path):
    """Save text in which / ends a line and ~ is a tab, or else bytes."""

    def save(text, name="data.txt"):
        data = text if isinstance(text, bytes) else (text.replace(" / ", "\n").replace("~", "\t") + "\n").encode()
        (tmp_path / name).write_bytes(data)
        return tmp_path / name

    return save


@pytest.fixture
def read(saved):
    """Abundances, largest first; by site if there are sites."""
    return lambda text, name="data.txt", **options: abundances(eb.read_data(saved(text, name), **options))


@pytest.fixture
def follow(saved, cli):
    """Take pieces of advice in turn, each just as the last refusal printed it, in Python and on the command line."""

    def take(text, cause, *advice, name="data.txt"):
        path, options, flags = saved(text, name), {}, []
        command = ["discover", path, "--alpha", "1/2", "--theta", "1", "-m", "0"]
        for step, wanted in enumerate(advice):
            with pytest.raises(eb.InputError, match=None if step else cause) as refusal:
                eb.read_data(path, **options)
            refused = cli(*command, *flags)
            assert (refused.status, refused.out) == (2, "")
            assert f"  {wanted}  (" in refused.err
            python = dict(re.findall(r"^  (--.*?)  \((\w+=.*?) in Python\): ", str(refusal.value), re.MULTILINE))[
                wanted
            ]
            options |= {
                each.arg: ast.literal_eval(each.value) for each in ast.parse(f"f({python})").body[0].value.keywords
            }
            flags += shlex.split(wanted)
        reading, done = eb.read_data(path, **options), cli(*command, *flags)
        assert done.status == 0
        assert reading.notes[0].rpartition("); ")[2] in " ".join((done.out + done.err).split())
        return abundances(reading)

    return take
