"""The counts that TMRGSORT hands back to C++."""

from pathlib import Path

import numpy as np

import asmvm


def test_a_merge_that_stops_early_says_how_much_it_took():
    lists = np.repeat(np.array([9, 8, 6, 5, 7, 3, 2, 1], np.float32), 2)
    kernel = asmvm.load(Path(__file__).with_name("merge.cpp"), arch="2201")
    assert kernel.run({"taken": np.zeros(2, np.int32), "lists": lists}).outputs["taken"].tolist() == [4, 1]
