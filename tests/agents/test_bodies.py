import random

import pytest

from streams.agents.bodies import Packer, unpacked


@pytest.mark.parametrize("size", [0, 1, 2**21, 2**21 + 1, 3 * 2**20])
def test_a_body_comes_back_whole_whether_packed_at_once_or_as_it_arrives(size):
    body, packer = random.Random(size).randbytes(size), Packer()
    for start in range(0, size, 100_000):
        packer.add(body[start : start + 100_000])
    assert unpacked(packer.finish()).read() == body
