"""The events of ``go test -json``."""

from collections import defaultdict

from pydantic import ConfigDict
from pydantic.alias_generators import to_pascal

from contextkit.evidence.results.formats.go_verbose import ENDINGS, GoPackage
from contextkit.evidence.results.json_shape import Shape, events
from contextkit.evidence.results.tally import CUT_SHORT, Tally


class _Event(Shape):
    model_config = ConfigDict(alias_generator=to_pascal)

    action: str
    package: str = ""
    test: str = ""
    output: str = ""
    time: str | None = None


def read(lines: list[str], tally: Tally) -> int:
    """List each package's tests when it ends. The events of several packages are mixed."""
    packages: defaultdict[str, GoPackage] = defaultdict(GoPackage)
    compiler: list[str] = []
    last, build_failed = 0, False
    for number, event in events(lines, _Event, tally):
        last = number
        if event.action.startswith("build-"):
            compiler.append(event.output)
            build_failed |= event.action == "build-fail"
            continue
        if event.package not in packages:
            tally.times.add(event.time)
        package = packages[event.package]
        if event.action == "run":
            package.running[event.test] = None
        elif event.action == "output":
            package.output[event.test] += (
                compiler[:6] if event.output.endswith(" failed]\n") else [event.output]
            )
        elif event.action in ENDINGS and event.test:
            package.end(event.test, ENDINGS[event.action])
        elif event.action in ENDINGS:
            packages.pop(event.package).close(event.package, tally, failed=event.action == "fail")
    for name, package in packages.items():
        tally.fail(CUT_SHORT)
        package.close(name, tally, failed=False)
    # Before Go 1.24, a package that does not build gets a plain line and no event.
    if build_failed or any(line.startswith("FAIL") for line in lines):
        tally.fail_outside_tests("a package did not build")
    return last
