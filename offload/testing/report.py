"""Tests' outcomes, for people and as JUnit XML."""

import re
import shlex
from collections import Counter
from collections.abc import Sequence
from xml.etree import ElementTree

from offload.testing.running import Outcome

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def line(outcome: Outcome) -> str:
    verdict = "FAILED" if outcome.verdict == "failed" else outcome.verdict
    return f"{verdict:8}{outcome.case.label}: {outcome.reason or f'{outcome.seconds:.2f} s'}"


def failure(outcome: Outcome) -> str:
    """With a command that runs it again."""
    case = outcome.case
    variables = [f"{name}={value}" for name, value in case.variables.items()]
    command = shlex.join([*(["env", *variables] if variables else []), *case.argv])
    return f"\n--- {case.label}: (cd {shlex.quote(case.folder)} && {command})\n{outcome.output}".rstrip()


def summary(outcomes: Sequence[Outcome]) -> str:
    counts = Counter(each.verdict for each in outcomes)
    return f"{counts['passed']} passed, {counts['failed']} failed, {counts['skipped']} skipped."


def junit(outcomes: Sequence[Outcome]) -> bytes:
    counts = Counter(each.verdict for each in outcomes)
    totals = {
        "tests": str(len(outcomes)),
        "failures": str(counts["failed"]),
        "errors": "0",
        "skipped": str(counts["skipped"]),
        "time": f"{sum(each.seconds for each in outcomes):.3f}",
    }
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(root, "testsuite", totals, name="offload")
    for each in outcomes:
        names = {"name": each.case.name, "classname": each.case.vendor}
        case = ElementTree.SubElement(suite, "testcase", names, time=f"{each.seconds:.3f}")
        if tag := {"failed": "failure", "skipped": "skipped"}.get(each.verdict):
            ElementTree.SubElement(case, tag, message=_NOT_XML.sub("\ufffd", each.reason))
        ElementTree.SubElement(case, "system-out").text = _NOT_XML.sub("\ufffd", each.output)
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, "utf-8", xml_declaration=True)) + b"\n"
