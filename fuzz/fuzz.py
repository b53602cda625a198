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
PACKAGES = ["asmvm", "asmvm_isa", "asmvm_ascend", "asmvm_pto", "asmvm_cpp"]


def give_up(*_: object) -> NoReturn:
    raise TimeoutError(f"no answer in {PATIENCE_SECONDS} s of CPU time")


def main() -> None:
    from targets import TARGETS

    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to libFuzzer.")
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("directory", type=Path, help="for the corpus and the findings")
    parser.add_argument("seeds", type=Path, nargs="+", help="directories to search for programs")
    options, for_libfuzzer = parser.parse_known_args()

    target = TARGETS[options.target]
    seeds = target.seeds(*options.seeds)
    if not seeds:
        parser.error(f"those directories have no usable {' or '.join(target.suffixes)} file")
    corpus, findings = options.directory / "corpus", options.directory / "findings"
    corpus.mkdir(parents=True, exist_ok=True)
    findings.mkdir(exist_ok=True)
    for number, seed in enumerate(seeds):
        (corpus / f"seed{number}").write_text(seed, "utf-8")

    def record(kind: str, identity: str, text: str, report: str) -> None:
        path = findings / f"{kind}-{hashlib.sha1(identity.encode()).hexdigest()[:8]}.txt"
        if not path.exists():
            path.write_text(report, "utf-8")
            path.with_suffix(".input").write_text(text, "utf-8")

    def test(data: bytes) -> None:
        text, start = data.decode("utf-8", "replace"), time.process_time()
        signal.setitimer(signal.ITIMER_PROF, PATIENCE_SECONDS)
        try:
            target.attempt(text)
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-2:]
            # Every failed assertion of one kind has the same traceback.
            identity = f"{place} {error if isinstance(error, AssertionError) else ''}"
            record(type(error).__name__, identity, text, traceback.format_exc())
        signal.setitimer(signal.ITIMER_PROF, 0)
        if (seconds := time.process_time() - start) > SLOW_SECONDS:
            record("slow", text, text, f"{seconds:.1f} s\n")

    def mutate(data: bytes, size: int, seed: int) -> bytes:
        random = Random(seed)
        if random.random() < 0.1:
            return bytes(atheris.Mutate(data, size))
        return target.mutate(data.decode("utf-8", "replace"), seeds, random).encode()[:size]

    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    signal.signal(signal.SIGPROF, give_up)
    longest = max(16000, *(len(seed.encode()) + 1000 for seed in seeds))
    defaults = [f"-max_len={longest}", "-rss_limit_mb=0", f"-artifact_prefix={findings}/"]
    atheris.Setup([sys.argv[0], str(corpus), *defaults, *for_libfuzzer], test, custom_mutator=mutate)
    atheris.Fuzz()


if __name__ == "__main__":
    # Left open while fuzzing, because asmvm imports much of itself late.
    with atheris.instrument_imports(include=PACKAGES):
        main()
