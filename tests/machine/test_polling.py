"""A poll that can never end is reported at once, with its cause."""

import pytest

import asmvm

HEAD = ".blocks 2\n.inout f i32[32] = 0, signal\n.tile t ub i32[1, 8]\n.reg r, s\npoll:\n"
ENDLESS = {
    "LD r, f[0]": "stale-cache",
    "LD_DEV r, f[0]": "deadlock",
    "DCCI f[0]\nLD r, f[0]": "deadlock",
    "DCCI ENTIRE\nLD s, f[1]\nLD r, f[0]": "deadlock",
    "DCCI f[16]\nLD r, f[0]": "stale-cache",
    "FOR i, 0, 10\nNOP\nENDFOR\nLD_DEV r, f[0]": "deadlock",
    "s = min(2 * s + 1, 100)\nLD_DEV r, f[0]": "deadlock",
    "ST_DEV f[16], 1\nLD_DEV r, f[0]": "deadlock",
    "TLOAD t, f[0:8]\npipe_barrier ALL\nLD r, t[0, 0]": "deadlock",
}


def diagnose(text, **options):
    with pytest.raises(asmvm.KernelError) as caught:
        asmvm.assemble(text).run(max_steps=2_000, **options)
    return caught.value.diagnostics


@pytest.mark.parametrize("options", [{}, {"schedule": 1}, {"schedule": 2}, {"check": False}], ids=str)
@pytest.mark.parametrize(("body", "code"), ENDLESS.items())
def test_endless_poll_names_its_cause(body, code, options):
    found = diagnose(f"{HEAD}{body}\nBEQ r, 0, poll", **options)
    assert {each.code for each in found} == {code if options.get("check", True) else "deadlock"}


def test_race_on_a_polled_word_suggests_the_option():
    (race,) = diagnose(HEAD.replace(", signal", "") + "LD_DEV r, f[0]\nST_DEV f[1 - BLOCK_IDX], 1")
    assert "signal" in race.help


def test_deadlock_points_at_the_store_that_stayed_dirty():
    text = HEAD + "ST f[16 * BLOCK_IDX], 1\nLD_DEV r, f[16 - 16 * BLOCK_IDX]\nBEQ r, 0, poll"
    assert 6 in [note.line for note in diagnose(text)[0].notes]


def test_polling_a_nan_repeats_too():
    found = diagnose(".inout w f32[1] = nan\n.reg f32 r\npoll:\nDCCI w[0]\nLD r, w[0]\nBNE r, 1.0, poll")
    assert [each.code for each in found] == ["deadlock"]
