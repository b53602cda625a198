"""Fuzz one target with atheris. See README.md beside this file."""

import argparse
import hashlib
import resource
import signal
import sys
import time
import traceback
from pathlib import Path
from random import Random
from typing import NoReturn

import atheris

SLOW_SECONDS = 3
PATIENCE_SECONDS = 10
MEMORY_BYTES = 4 << 30


def give_up(*_: object) -> NoReturn:
    raise TimeoutError(f"no answer in {PATIENCE_SECONDS} s of CPU time")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to libFuzzer.")
    parser.add_argument("target", choices=("parse", "run", "pto"))
    parser.add_argument("directory", type=Path, help="for the corpus and the findings")
    parser.add_argument("seeds", type=Path, nargs="+", help="directories to search for programs")
    options, for_libfuzzer = parser.parse_known_args()

    pattern = "*.pto" if options.target == "pto" else "*.asm"
    seeds = [path.read_text("utf-8", "replace") for top in options.seeds for path in top.rglob(pattern)]
    corpus, findings = options.directory / "corpus", options.directory / "findings"
    corpus.mkdir(parents=True, exist_ok=True)
    findings.mkdir(exist_ok=True)
    for number, seed in enumerate(seeds):
        (corpus / f"seed{number}").write_text(seed, "utf-8")

    def record(kind: str, identity: str, text: str, report: str) -> None:
        path = findings / f"{kind}-{hashlib.sha1(identity.encode()).hexdigest()[:8]}.txt"
        if not path.exists():
            path.write_text(report, "utf-8")
            path.with_suffix(pattern[1:]).write_text(text, "utf-8")

    def test(data: bytes) -> None:
        text, start = data.decode("utf-8", "replace"), time.process_time()
        signal.setitimer(signal.ITIMER_PROF, PATIENCE_SECONDS)
        try:
            targets.attempt(targets.TARGETS[options.target], text)
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-2:]
            record(type(error).__name__, str(place), text, traceback.format_exc())
        signal.setitimer(signal.ITIMER_PROF, 0)
        if (seconds := time.process_time() - start) > SLOW_SECONDS:
            record("slow", text, text, f"{seconds:.1f} s\n")

    def mutate(data: bytes, size: int, seed: int) -> bytes:
        random = Random(seed)
        if random.random() < 0.1:
            return bytes(atheris.Mutate(data, size))
        return targets.mutate(data.decode("utf-8", "replace"), seeds, random).encode()[:size]

    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    signal.signal(signal.SIGPROF, give_up)
    # Left open while fuzzing, because asmvm imports much of itself late.
    with atheris.instrument_imports(include=["asmvm", "asmvm_isa", "asmvm_ascend"]):
        import targets

        defaults = ["-max_len=16000", "-rss_limit_mb=0", f"-artifact_prefix={findings}/"]
        atheris.Setup([sys.argv[0], str(corpus), *defaults, *for_libfuzzer], test, custom_mutator=mutate)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
