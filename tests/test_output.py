import json
import os

from streams.cli.output import print_json
from streams.files import replacing


def test_json_holds_no_control_character_and_loses_none(capsys):
    text = "Tee \x1b\x7f\x9b31m \u202e \u2066 grün\\"
    print_json({"name": text})
    line = capsys.readouterr().out
    assert line.removesuffix("\n").isprintable()
    assert json.loads(line) == {"name": text}


def test_a_link_or_a_pipe_is_written_through_and_not_replaced(tmp_path):
    link, target, pipe = (tmp_path / name for name in ("link", "target", "pipe"))
    link.symlink_to(target)
    os.mkfifo(pipe)
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        for path in (link, pipe):
            with replacing(path) as file:
                file.write(b"backup")
        assert (link.is_symlink(), pipe.is_fifo()) == (True, True)
        assert target.read_bytes() == reader.read() == b"backup"
