"""The files in ``runs/``, which real runners wrote."""

import json
from pathlib import Path

import pytest

from contextkit.evidence.results import identify, read_output, read_result

RUNS = Path(__file__).with_name("runs")
GO = ("example.com/shop/cart", "TestRounds/half_up")
RUST = ("shop", "tests::rounds")
# Each runner's files, their format, the test that fails, some of its message, and what passes otherwise.
RUNNERS = [
    ("cargo-{}.log", "cargo-test", RUST, "left: 1", 5),
    ("cucumber-{}.json", "cucumber-json", ("features/cart.feature", "rounds"), "got 1", 3),
    ("cucumber-{}.ndjson", "cucumber-messages", ("features/cart.feature", "rounds"), "got 1", 3),
    ("go-json-{}.jsonl", "go-json", GO, "cart_test.go:5: got 1", 5),
    ("go-v-{}.log", "go-verbose", GO, "cart_test.go:5: got 1", 5),
    ("jest-{}.json", "jest-json", ("cart.test.js", "cart > rounds"), "got 1", 2),
    ("mocha-{}.json", "mocha-json", ("cart.js", "cart rounds"), "got 1", 2),
    ("node-{}.log", "node-spec", ("cart", "rounds"), "got 1", 2),
    ("node-{}.tap", "tap", ("cart", "rounds"), "got 1", 2),
    ("node-{}.xml", "junit-xml", ("cart", "rounds"), "got 1", 2),
    ("nunit2-{}.xml", "nunit-xml", ("Shop.CartTests", "Rounds"), "Expected: 1", 2),
    ("playwright-{}.json", "playwright-json", ("cart.spec.js", "cart › rounds [desk]"), "got 1", 4),
    ("playwright-{}.xml", "junit-xml", ("cart.spec.js", "cart › rounds [desk]"), "got 1", 4),
    ("robot-{}.xml", "robot-xml", ("cart.robot", "Rounds"), "1 == 1", 2),
    ("rspec-{}.json", "rspec-json", ("spec/cart_spec.rb", "Cart rounds"), "expected: 2", 2),
    ("testng-{}.xml", "testng-xml", ("shop.CartTest", "rounds"), "expected [2]", 3),
    ("vitest-{}.json", "jest-json", ("cart.test.mjs", "cart > rounds"), "got 1", 2),
    ("vitest-{}.tap", "tap", ("v/cart.test.mjs", "cart > rounds"), "got 1", 2),
    ("vitest-{}.xml", "junit-xml", ("v/cart.test.mjs", "cart > rounds"), "got 1", 2),
]
PASSING = sorted(path.name for path in RUNS.glob("*-pass.*"))


def text(name):
    return (RUNS / name).read_text(encoding="utf-8")


def run(name, content=None):
    return read_result(name, (text(name) if content is None else content).encode())


@pytest.mark.parametrize(("name", "format", "test", "message", "passes"), RUNNERS, ids=lambda v: str(v)[:14])
def test_the_test_that_failed_is_the_one_that_later_passes(name, format, test, message, passes):
    failing, passing = run(name.format("fail")), run(name.format("pass"))
    assert (failing.kind, passing.kind, failing.format, passing.format) == (
        "failed",
        "result",
        format,
        format,
    )
    assert message in failing.tests.messages[test]
    assert test in failing.tests.having("failed") <= passing.tests.having("passed")
    assert (len(passing.tests.having("passed")), passing.total) == (passes, passes + passing.skipped)
    assert all("later" in id.name.lower() for id in passing.tests.having("skipped"))
    assert passing.skipped > 0


@pytest.mark.parametrize("name", PASSING)
def test_a_test_is_the_same_on_another_machine(name):
    elsewhere = (
        text(name)
        .replace('"/shop/', '"C:/My Work/test/store/')
        .replace('hostname="ci"', 'hostname="other"')
        .replace("-507999230d6984fa)", "-0123456789abcdef.exe)")
        .replace("(line 1)", "(line 7)")
        .replace('name="(empty)"', 'name="Linux-c++"')
        .replace('name="Tests"', 'name="Store"')
        .replace("\n", "\r\n")
    )
    assert run(name, elsewhere).tests.ids == run(name).tests.ids != ()


@pytest.mark.parametrize(
    ("name", "kind", "cause"),
    [
        ("bats-fail.tap", "failed", "1 of 3 failed: rounds"),
        ("cargo-abort.log", "failed", "the run failed outside its tests: error: test failed"),
        ("cargo-build.log", "failed", "ends with 'error: could not compile"),
        ("cargo-exit.log", "failed", "cut short"),
        ("cargo-nocapture.log", "result", "5 passed, 1 skipped"),
        ("cargo-none.log", "empty", "no test ran"),
        ("cargo-quiet.log", "result", "5 passed, 1 skipped"),
        ("ctest-notrun.xml", "failed", "1 of 4 failed: rounds"),
        ("ctest-pass.xml", "result", "1 passed, 2 skipped"),
        ("cucumber-dry.json", "empty", "no test ran: 4 skipped"),
        ("cucumber-undefined.json", "failed", "1 of 4 failed: rounds"),
        *(
            (form.format(case), kind, cause)
            for form in ("go-json-{}.jsonl", "go-v-{}.log")
            for case, kind, cause in (
                ("build", "failed", "1 of 2 failed: example.com/shop/broken"),
                ("exit", "failed", "1 of 2 failed: example.com/shop/exits"),
                ("none", "empty", "no test ran"),
                ("panic", "failed", "1 of 2 failed: TestRounds"),
                ("timeout", "failed", "1 of 2 failed: TestRounds"),
            )
        ),
        ("jest-output.log", "result", "2 passed, 1 skipped"),
        ("libtest-abort.jsonl", "failed", "cut short"),
        ("libtest-fail.jsonl", "failed", "1 of 4 failed: tests::rounds"),
        ("libtest-pass.jsonl", "result", "5 passed, 1 skipped"),
        *(
            (f"node-{case}.{end}", "empty", "no test")
            for case in ("empty", "suite")
            for end in ("log", "tap", "xml")
        ),
        ("node-hook.log", "failed", "1 of 2 failed: cart"),
        ("node-hook.tap", "failed", "1 of 2 failed: cart"),
        ("nunit2-teardown.xml", "failed", "the run failed outside its tests"),
        ("pytest-interrupted.xml", "failed", "the run was interrupted"),
        ("pytest-reruns-fail.xml", "failed", "1 of 3 failed: test_rounds"),
        ("robot-dry.xml", "empty", "no test ran: 3 skipped"),
        ("robot-teardown.xml", "failed", "the run failed outside its tests: Suite teardown failed"),
        ("rspec-load.json", "failed", "the run failed outside its tests: An error occurred while loading"),
        ("testng-teardown.xml", "failed", "the run failed outside its tests: close failed"),
    ],
)
def test_how_a_run_ended(name, kind, cause):
    outcome = run(name)
    assert (outcome.kind, outcome.cause[: len(cause)]) == (kind, cause)


@pytest.mark.parametrize(
    "name", ["pytest-reruns-pass.xml", *sorted(path.name for path in RUNS.glob("*-retry.*"))]
)
def test_a_pass_on_a_retry_is_one_flaky_test(name):
    retried, plain = run(name), run(name.replace("retry", "pass").replace("reruns-", ""))
    assert (retried.kind, retried.cause) == ("result", plain.cause)
    assert retried.tests.having("flaky") == {id for id in plain.tests.ids if "rounds" in id.name} != set()


@pytest.mark.parametrize(
    ("name", "suite"),
    [
        ("pytest-load.xml", "tests.test_tax"),
        ("go-json-build.jsonl", "example.com/shop/broken"),
        ("node-hook.tap", "cart"),
    ],
)
def test_a_failure_of_a_whole_suite_is_named_after_it(name, suite):
    (failed,) = run(name).tests.having("failed")
    assert (failed.is_whole_suite, str(failed)) == (True, suite)


def test_both_forms_of_a_runners_output_name_the_same_tests():
    for one, other in (("cargo-pass.log", "libtest-pass.jsonl"), ("cargo-pass.log", "cargo-nocapture.log")):
        assert set(run(one).tests) == set(run(other).tests)
    assert set(run("go-v-pass.log").tests) == set(run("go-json-pass.jsonl").tests)


def test_a_test_has_its_file_where_the_runner_gives_it():
    assert {test.file for test in run("cargo-pass.log").tests} == {None, "tests/checkout.rs", "src/lib.rs"}
    assert {test.file for test in run("jest-pass.json").tests} == {"/shop/j/cart.test.js"}
    assert {test.file for test in run("rspec-pass.json").tests} == {"spec/cart_spec.rb"}


@pytest.mark.parametrize("name", PASSING)
def test_a_cut_run_passes_only_between_two_whole_binaries_or_packages(name):
    lines = text(name).rstrip().split("\n")
    ends = (
        "test result: ",
        "ok  \t",
        "PASS",
        '{ "type": "suite", "event": "ok"',
        "1..",
        "# ",
        "}",
        "JSON report",
    )
    for length in range(1, len(lines)):
        outcome = run(name, cut := "\n".join(lines[:length]))
        if outcome and outcome.kind == "result":
            last = cut.rstrip().rpartition("\n")[2]
            assert last.startswith(ends) or ('"pass"' in last and '"Test"' not in last), cut


@pytest.mark.parametrize("name", PASSING)
def test_a_result_is_found_among_a_commands_other_output(name):
    output = f'> shop@1.0.0 test\n{{"level": "info"}}\n{{"broken\n<p>hello\n{text(name)}\nDone in 2s.\n'
    assert read_output(output.encode(), exited_ok=True) == run(name)


def test_the_results_in_one_output_are_one_run():
    output = "\n".join(map(text, ("jest-output.log", "go-v-pass.log", "node-fail.xml", "pytest-pass.xml")))
    outcome = read_output(output.encode(), exited_ok=True)
    assert (outcome.kind, outcome.total, outcome.failing) == ("failed", 15, ("rounds",))


def test_output_with_no_result_or_half_of_one_is_no_pass():
    assert read_output(b"12 passed in 1s\n", exited_ok=True) is None
    cut = text("node-pass.xml").partition("</testsuites>")[0]
    assert read_output(cut.encode(), exited_ok=True).cause == "cut short"


@pytest.mark.parametrize("name", ["go-json-{}.jsonl", "go-v-{}.log", "cargo-{}.log"])
def test_an_unmarked_rerun_is_flaky_only_if_the_command_exited_with_zero(name):
    both = (text(name.format("fail")) + text(name.format("pass"))).encode()
    alone, proved = read_result(name, both), read_output(both, exited_ok=True)
    assert alone.kind == "failed"
    assert alone.cause.endswith("it may be a rerun")
    assert (proved.kind, proved.tests.having("flaky")) == ("result", alone.tests.having("failed"))
    worse = (text(name.format("pass")) + text(name.format("fail"))).encode()
    assert read_output(worse, exited_ok=True).kind == "failed"


@pytest.mark.parametrize(
    ("before", "after", "kind"),
    [
        ("=== 1 failed, 3 passed in 1s ===\n", "", "failed"),
        ("", "make: *** [lint] Error 1", "failed"),
        ("$ cargo test fails\n   Compiling failure v0.1.8\n   Compiling error-chain v0.12.4\n", "", "result"),
        ("warning: unused variable: `failed`\n12 |     let failed = 2; // 2 tests failed\n", "", "result"),
        ("", "=== no tests ran in 0.01s ===", "result"),
    ],
)
@pytest.mark.parametrize("name", ["cargo-quiet.log", "go-v-pass.log"])
def test_another_commands_failure_in_the_log_fails_it(name, before, after, kind):
    assert run(name, before + text(name) + after).kind == kind


@pytest.mark.parametrize("form", ["2 failed, 1 passed\n{}", "{}\n[exit 1]"])
def test_a_document_in_a_log_does_not_hide_another_failure(form):
    assert run("run.log", form.format(text("jest-output.log"))).kind == "failed"


def test_a_go_test_whose_subtests_were_all_skipped_did_not_pass():
    log = "=== RUN   TestA\n=== RUN   TestA/b\n--- PASS: TestA (0s)\n    --- SKIP: TestA/b (0s)\n"
    log += "PASS\nok  \tshop\t0.1s"
    assert run("run.log", log).tests.having("skipped") == {
        identify("shop", "TestA"),
        identify("shop", "TestA/b"),
    }


@pytest.mark.parametrize("name", [name.format(end) for name, *_ in RUNNERS for end in ("pass", "fail")])
def test_a_result_reads_the_same_with_padded_lines_or_sorted_keys(name):
    forms = [text(name).replace("\n", "  \n")]
    if name.endswith(("jsonl", "ndjson")):
        lines = text(name).splitlines()
        forms += [map_events(lines, lambda event: dict(sorted(event.items(), reverse=True)))]
    clean = run(name)
    for read in (run(name, form) for form in forms):
        assert (read.kind, read.cause, read.tests.ids) == (clean.kind, clean.cause, clean.tests.ids)


def map_events(lines, change):
    changed = (json.dumps(change(json.loads(line)), separators=(",", ":")) for line in lines)
    return "\n".join(changed)


def test_libtest_events_with_sorted_keys_still_fail():
    lines = [line for line in text("libtest-fail.jsonl").splitlines() if line.startswith("{")]
    read = run("run.jsonl", map_events(lines, lambda event: dict(sorted(event.items()))))
    assert (read.kind, read.failing) == ("failed", ("tests::rounds",))


@pytest.mark.parametrize(
    "line",
    [
        '{"Effect":"Allow","Action":"s3:GetObject"}',
        '{"Time":"2026-03-02T09:00:00Z","Action":"start","User":"ana"}',
        '{"protocolVersion":"2025-06-18","capabilities":{}}',
    ],
)
def test_another_programs_json_log_is_no_unfinished_run(line):
    assert run("server.log", f"{line}\n{line}\n") is None


def test_a_users_file_that_is_named_like_a_run_record_is_read_as_what_it_is():
    assert run("reports/run-1767225600.json", text("jest-pass.json")).kind == "result"
    assert run("reports/run-1767225600.json", '{"requests": 12}') is None


EVENT_FILES = sorted(p.name for p in RUNS.glob("*json*") if p.suffix != ".json" and "build" not in p.name)
AS_JQ_WRITES = {
    "array": lambda events: json.dumps(events, indent=2),
    "array on one line": json.dumps,
    "indented": lambda events: "\n".join(json.dumps(event, indent=2) for event in events),
    "sorted": lambda events: json.dumps(events, indent=2, sort_keys=True),
}


@pytest.mark.parametrize("form", AS_JQ_WRITES)
@pytest.mark.parametrize("name", EVENT_FILES)
def test_events_read_the_same_once_jq_has_rewritten_them(name, form):
    lines = [line for line in text(name).splitlines() if line.startswith("{")]
    rewritten = AS_JQ_WRITES[form]([json.loads(line) for line in lines])
    assert run("run.json", rewritten) == run(name, "\n".join(lines))
    assert run("run.log", rewritten[: len(rewritten) * 2 // 3]).kind == "failed"


def through_jq(name, form="indented"):
    return AS_JQ_WRITES[form]([json.loads(line) for line in text(name).splitlines()])


@pytest.mark.parametrize("form", AS_JQ_WRITES)
def test_rewritten_events_are_read_among_other_lines_and_in_a_commands_output(form):
    passing, failing = (through_jq(f"go-json-{name}.jsonl", form) for name in ("pass", "fail"))
    log = f"$ go test\n{passing}\n== again\n{failing}\n"
    assert run("run.log", f"$ go test\n{passing}\ndone\n").kind == "result"
    assert run("run.log", log).kind == read_output(log.encode(), exited_ok=False).kind == "failed"
    assert run("run.log", f"{passing}\n{failing[:40]}").cause == "cut short"


@pytest.mark.parametrize("document", ["jest-fail.json", "pytest-reruns-fail.xml"])
@pytest.mark.parametrize("printed", ["go-json-pass.jsonl", "cargo-pass.log", "node-pass.tap"])
def test_one_runners_pass_does_not_hide_anothers_failure_in_the_same_log(document, printed):
    for parts in ((document, printed), (printed, document)):
        assert run("run.log", "$ make test\n" + "\n".join(map(text, parts))).kind == "failed"


def test_an_array_of_other_objects_is_no_result():
    assert run("users.json", json.dumps([{"Action": "buy"}, {"type": "suite"}], indent=2)) is None
