"""Runs random trials of every public function: python -m tests.fuzz --help"""

import argparse
import faulthandler
import itertools
import sys
import time
import traceback

import pytest

from tests.properties import PROPERTIES, trial


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--trials", type=int, help="of each property; otherwise until time is up")
    parser.add_argument("--seed", type=int, default=int(time.time()) * 1000)
    parser.add_argument("--only", nargs="+", choices=[check.__name__ for check in PROPERTIES])
    parser.add_argument("--verbose", action="store_true", help="name each trial, to find a crash")
    options = parser.parse_args()
    faulthandler.enable()
    checks = [check for check in PROPERTIES if not options.only or check.__name__ in options.only]
    deadline, done, failed = time.monotonic() + options.seconds, 0, 0
    for seed in itertools.islice(itertools.count(options.seed), options.trials):
        for check in list(checks):
            if options.verbose:
                print(check.__name__, seed, flush=True)
            done += 1
            try:
                trial(check, seed)
            except (Exception, pytest.fail.Exception):
                traceback.print_exc(limit=-3)
                checks.remove(check)
                failed += 1
        if time.monotonic() > deadline or not checks:
            break
    print(f"{done} trials from seed {options.seed}; {failed} properties failed")
    return failed


if __name__ == "__main__":
    sys.exit(main())
