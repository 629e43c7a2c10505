"""Whatever the server does, the product is right, at the cost of one warning at most."""

import hashlib
import shutil
import signal
import subprocess
import sys
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

import grpc
import pytest

from offload.config import schema
from offload.engine import placeholders
from offload.remote import server_from
from offload.remote.connection import Connection, Fault
from offload.remote.execution import Execution
from offload.remote.protocol import pb
from offload.remote.store import Store, blob_of
from tests.remote.servers import free_port, go_between
from tests.remote.test_building import STRICT, totals
from tests.support.programs import run

CONFIG = 'targets.app = { kind = "program", portable = true, sources = ["*.c"] }\n'
CACHE = "--offload-remote-mode=cache"
MAIN = '#include "value.h"\nint other(void);\nint main() {{ return other() + VALUE != {}; }}\n'


@pytest.fixture
def app(project):
    """No other test's results fit it."""
    own = f'const char *own = "{uuid.uuid4()}";\n'
    other = own + "int other(void) { return 1; }\n"
    header = f"#define VALUE 2 // {uuid.uuid4()}\n"
    return project.write({"offload.toml": CONFIG, "main.c": MAIN.format(3), "value.h": header, "other.c": other})


def builds(app, *options, warning=None, env=None):
    result = app.scons("-j4", *options, env=env)
    run(app.product("portable", "app"))
    warnings = [line for line in result.output.splitlines() if line.startswith("warning")]
    assert len(warnings) == bool(warning) and (warning or "") in "".join(warnings), result.output
    return result


def fresh(app):
    shutil.rmtree(app.path / "build")
    return app


def test_a_server_that_is_down(app):
    option = f"--offload-remote=grpc://127.0.0.1:{free_port()}"
    assert "Without --offload-remote-strict" in app.fails(option, STRICT).output
    builds(app, option, warning="unavailable")


def test_a_slow_server(app, server):
    app.write({"offload.toml": CONFIG + "remote = { timeout = 0.5, step_timeout = 0.5 }"})
    is_over = threading.Event()
    with go_between(server, lambda name, *_: name == "GetCapabilities" or is_over.wait()) as option:
        try:
            builds(app, option, warning="deadline exceeded")
        finally:
            is_over.set()


def test_a_server_that_restarts_in_the_middle(app, server):
    once, calls = threading.Semaphore(), []

    def restart(name, answer, context):
        if name == "Execute" and once.acquire(blocking=False):
            server.process.kill()
            server.__exit__()
            server.__enter__()
        return answer

    with go_between(server, lambda name, *_: calls.append(name), restart) as option:
        result = app.scons("-j4", option)
    run(app.product("portable", "app"))
    assert result.output.count("warning") <= 1 and calls.count("Execute") + calls.count("WaitExecution") > 2


@pytest.mark.parametrize("damage", ["evicted", "corrupted"])
def test_a_file_that_is_lost_after_its_result_was_taken(app, server, damage):
    builds(app, server.option, CACHE)
    assert totals(builds(fresh(app), server.option, CACHE)) == (4, 0)
    stored = placeholders.read(str(next(app.path.glob("build/release/portable/.work/app/other.c.o"))))
    file = server.file_of(stored.blob.sha256)
    data = file.read_bytes()
    file.unlink()
    if damage == "corrupted":
        file.write_bytes(data.replace(b"\xb8\x01", b"\xb8\x07"))
    app.write({"main.c": MAIN.format("1 + 2") + "int more;"})
    assert "Without --offload-remote-strict" in app.fails(server.option, CACHE, STRICT).output
    result = builds(app, server.option, CACHE, warning="lost" if damage == "evicted" else "does not match its digest")
    assert "[compile] app: other.c" in result.nodes and builds(app).nodes == []


def test_a_worker_that_gets_a_corrupted_tool_or_header(app, server):
    builds(app, server.option)
    tool = server.file_of(hashlib.sha256(Path("/usr/bin/as").read_bytes()).hexdigest())
    whole = tool.rename(tool.with_suffix(".whole"))
    try:
        tool.write_bytes(whole.read_bytes()[:-1] + b"?")
        builds(app.write({"main.c": MAIN.format("2 + 1")}), server.option, warning="as is damaged")
    finally:
        whole.rename(tool)
    file = server.file_of(hashlib.sha256(data := (app.path / "value.h").read_bytes()).hexdigest())
    file.unlink()
    file.write_bytes(data.replace(b"VALUE 2", b"VALUE 5"))
    builds(app.write({"main.c": MAIN.format("1 + 2")}), server.option, warning="value.h is not the one here")


def test_placeholders_with_no_server_and_read_only_mode(app, server):
    builds(app, server.option, CACHE)
    builds(fresh(app), server.option, CACHE)
    assert "[compile] app: other.c" in builds(app.write({"main.c": MAIN.format(3) + "int more;"})).nodes
    calls = set()
    with go_between(server, lambda name, *_: calls.add(name)) as option:
        builds(fresh(app), option, "--offload-remote-mode=read")
    assert "GetActionResult" in calls and calls.isdisjoint(
        {"Execute", "Write", "BatchUpdateBlobs", "UpdateActionResult"}
    )


def test_stated_limits_and_passing_faults(app, server):
    sizes, refused = [], set()

    def before(name, requests, context):
        sizes.extend(map(len, requests if name.startswith(("Batch", "Find")) else ()))
        if name not in refused:
            refused.add(name)
            context.abort(grpc.StatusCode.UNAVAILABLE, "not yet")

    def after(name, answer, context):
        if name != "GetCapabilities":
            return answer
        offers = pb.ServerCapabilities.FromString(answer)
        offers.cache_capabilities.max_batch_total_size_bytes = 1000
        return offers.SerializeToString()

    with go_between(server, before, after) as option:
        builds(app, option, CACHE, STRICT)
    assert max(sizes) <= 1000 and "Write" in refused
    assert totals(builds(fresh(app), server.option, CACHE))[0] == 4


@contextmanager
def connected(server, before=lambda *_: None, after=lambda name, answer, context: answer):
    with go_between(server, before, after) as option:
        settings = schema.Remote(step_timeout=2)
        with closing(Connection(server_from(option.partition("=")[2]), settings, "", None)) as connection:
            yield connection


def test_jobs_that_wait_for_an_upload_share_its_failure(server):
    calls, data = [], uuid.uuid4().bytes

    def refuse(name, requests, context):
        if name == "FindMissingBlobs":
            calls.append(time.sleep(0.2))
            context.abort(grpc.StatusCode.DEADLINE_EXCEEDED, "")

    with connected(server, refuse) as connection, ThreadPoolExecutor(8) as pool:
        store = Store(connection)
        uploads = [pool.submit(store.upload, {blob_of(data): data}) for _ in range(8)]
        assert all(isinstance(each.exception(), Fault) for each in uploads) and len(calls) < 8


@pytest.mark.parametrize("operation", [{"name": "lost"}, {"done": True, "response": {"value": b"\xff"}}])
def test_an_operation_that_gives_no_answer(server, monkeypatch, operation):
    calls = []

    def stream(name, *_):
        calls.append(name)
        assert len(calls) < 20
        yield pb.Operation(**operation)
        raise Fault("not found", grpc.StatusCode.NOT_FOUND)

    with connected(server) as connection, pytest.raises(Fault):
        monkeypatch.setattr(connection, "stream", stream)
        Execution(connection, None, None, None, None)._response(blob_of(b""))


def test_a_server_with_no_worker(server, monkeypatch):
    def stream(*_):
        yield pb.Operation(name="queued")
        raise Fault("deadline exceeded", grpc.StatusCode.DEADLINE_EXCEEDED)

    with connected(server) as connection, pytest.raises(Fault, match=r"no result after 2 s.* no free worker"):
        monkeypatch.setattr(connection, "stream", stream)
        Execution(connection, None, None, None, None)._response(blob_of(b""))


@pytest.mark.sweep
def test_a_result_names_the_files_of_all_its_outcomes(app, server):
    named = []

    def note(name, requests, context):
        if name == "UpdateActionResult":
            named.extend(
                x.digest.hash for x in pb.UpdateActionResultRequest.FromString(*requests).action_result.output_files
            )

    builds(app, server.option, CACHE)
    first = (app.path / "build/release/portable/.work/app/main.c.o").read_bytes()
    with go_between(server, note) as option:
        app.write({"value.h": "#define VALUE 3\n"}).scons(option, CACHE)
    assert blob_of(first).sha256 in named


@pytest.mark.sweep
def test_an_action_gets_real_sources_and_changes_its_target_once(app, server):
    action = 'AddPostAction("build/release/portable/app", "cat $SOURCES >> $TARGET")\n'
    builds(
        app.write({"SConstruct": (app.path / "SConstruct").read_text() + action}), server.option, CACHE, "--cache-force"
    )
    made = app.product("portable", "app").read_bytes()
    builds(fresh(app), server.option, CACHE)
    assert app.product("portable", "app").read_bytes() == made


@pytest.mark.sweep
@pytest.mark.parametrize("mode", ["cache", "execute"])
def test_a_look_at_a_header_that_is_yet_to_be_generated(project, server, mode):
    config = """
        [targets]
        early = { kind = "program", portable = true, sources = ["main.c"], includes = ["first", "made"] }
        late = { kind = "program", portable = true, sources = ["main.c"], includes = ["made"] }
    """
    main = f'#include <stdio.h>\n#include "value.h"\nint main() {{ puts(VALUE); }} // {uuid.uuid4()}\n'
    project.write({"offload.toml": config, "main.c": main, "value.in": '#define VALUE "old"\n'})
    script = 'Command("made/value.h", "value.in", Copy("$TARGET", "$SOURCE"))\n'
    project.write({"SConstruct": script + (project.path / "SConstruct").read_text()})
    options = "-j1", server.option, f"--offload-remote-mode={mode}", "early", "late"
    project.scons(*options)
    project.write({"first/value.h": '#define VALUE "1"\n'}).scons(*options)
    project.write({"first/value.h": '#define VALUE "2"\n', "value.in": '#define VALUE "new"\n'}).scons(*options)
    assert run(project.product("portable", "late")).strip() == "new"


def test_an_interrupt_cancels(app, server):
    is_running, is_cancelled = threading.Event(), threading.Event()

    def before(name, requests, context):
        if name == "CancelOperation":
            is_cancelled.set()

    def hold(name, answer, context):
        if name == "Execute" and pb.Operation.FromString(answer).done:
            is_running.set()
            is_cancelled.wait(60)
        return answer

    with go_between(server, before, hold) as option:
        argv = sys.executable, "-m", "SCons", option
        build = subprocess.Popen(argv, cwd=app.path, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        assert is_running.wait(300)
        time.sleep(0.2)  # for the operation's name to arrive
        build.send_signal(signal.SIGINT)
        printed = build.communicate(timeout=50)[0]
    assert is_cancelled.is_set() and "interrupted" in printed and "Traceback" not in printed
    builds(app)


def test_tls_a_client_certificate_and_a_token(app, server):
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2".split()  # noqa: SIM905
    for name in ("server", "client"):
        names = "-subj", f"/CN={name}", "-addext", "subjectAltName=IP:127.0.0.1"
        run(*request, *names, "-keyout", f"{name}.key", "-out", f"{name}.pem", cwd=app.path)
    key, own, client = ((app.path / name).read_bytes() for name in ("server.key", "server.pem", "client.pem"))
    keys = 'ca_certificate = "server.pem", client_certificate = "client.pem", client_key = "client.key"'
    script = (app.path / "SConstruct").read_text().replace("generate])", 'generate], ENV=__import__("os").environ)')
    app.write({"offload.toml": f"{CONFIG}remote = {{ {keys} }}", "SConstruct": script})
    secret, sent = f"secret-{uuid.uuid4()}", []

    def check(name, requests, context):
        sent.extend(requests if name != "Write" else ())
        if (given := dict(context.invocation_metadata()).get("authorization")) != f"Bearer {secret}":
            context.abort(grpc.StatusCode.UNAUTHENTICATED, f"who is {given}?")

    with go_between(server, check, credentials=grpc.ssl_server_credentials([(key, own)], client, True)) as option:
        options = option, "--offload-verbose", "--offload-trace=build/trace.json"
        refused = builds(app, *options, warning="unauthenticated", env={"OFFLOAD_REMOTE_TOKEN": f"{secret}-old"})
        built = builds(fresh(app), *options, STRICT, env={"OFFLOAD_REMOTE_TOKEN": secret})
    assert totals(built)[1] == 2
    stored = (each.read_bytes() for each in app.path.glob("build/**/*") if each.is_file())
    assert not any(secret.encode() in each for each in (*stored, *sent, refused.output.encode(), built.output.encode()))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--offload-remote=https://me:hunter2@127.0.0.1"], "this is not a server's address"),
        (["--offload-remote-mode=read"], "No server is named"),
        (["--offload-remote=grpc://127.0.0.1:1", "--offload-remote-mode=raed"], "Did you mean read?"),
    ],
)
def test_bad_options(app, options, message):
    output = app.fails(*options).output
    assert message in output and "hunter2" not in output
