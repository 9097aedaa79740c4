"""A second plugin, with which bench_hermes.py times the shim from inside a real Hermes."""

import functools
import importlib
import json
import sys
import time
import timeit

from hermes_cli import middleware, plugins
from hermes_constants import get_hermes_home

NAME = "radio-dm-gateway"
SHIM = "hermes_plugins.radio_dm_gateway.hosts.hermes"

began = {}


def note(measure, seconds):
    with (get_hermes_home() / "timings").open("a") as timings:
        print(json.dumps([measure, seconds]), file=timings)


def begin(measure):
    began[measure] = time.perf_counter()


def end(measure):
    if measure in began:
        note(measure, time.perf_counter() - began.pop(measure))


def around(owner, name):
    """Replace a method with the decorated function, which gets the original first."""

    def replace(wrapper):
        original = getattr(owner, name)
        setattr(owner, name, functools.wraps(original)(lambda *args, **options: wrapper(original, *args, **options)))

    return replace


def register(ctx):
    ctx.register_cli_command("nothing", "Do nothing", lambda _: None, lambda _: None)
    ctx.register_cli_command("time-middleware", "Time a tool call", lambda _: None, time_middleware)
    ctx.register_hook("post_approval_response", lambda **_: end("answer"))

    @around(plugins.PluginManager, "_load_plugin")
    def load(original, manager, manifest):
        start = time.perf_counter()
        original(manager, manifest)
        if manifest.name == NAME:
            note("register", time.perf_counter() - start)
            if "gateway" in sys.argv:
                watch_the_adapter()
            elif "send" in sys.argv:
                watch_the_sender()


def watch_the_sender():
    @around(importlib.import_module("gateway.platform_registry").platform_registry.get(NAME), "standalone_sender_fn")
    async def send(original, *args, **options):
        begin("standalone")
        result = await original(*args, **options)
        end("standalone")
        return result


def watch_the_adapter():
    adapter = importlib.import_module(f"{SHIM}.adapter").RadioAdapter
    child = importlib.import_module(f"{SHIM}.child").Child

    @around(adapter, "connect")
    async def connect(original, *args, **options):
        begin("connect")
        connected = await original(*args, **options)
        end("connect")
        return connected

    @around(child, "_receive")
    def receive(original, self, message, handlers):
        method = message.get("method")
        if method in ("handle_message", "answer"):
            begin(method)
        original(self, message, handlers)
        if method == "read-held-approval":
            end("question")

    @around(adapter, "on_processing_start")
    def started(original, *args):
        end("handle_message")
        return original(*args)

    @around(adapter, "send")
    async def send(original, *args, **options):
        start = time.perf_counter()
        result = await original(*args, **options)
        if options.get("reply_to"):
            note("send", time.perf_counter() - start)
        return result

    @around(adapter, "send_exec_approval")
    def ask(original, *args, **options):
        begin("question")
        return original(*args, **options)


def time_middleware(_):
    def call():
        middleware.run_tool_execution_middleware("terminal", {"command": "true"}, str, task_id="task")

    def seconds():
        return min(timeit.repeat(call, number=1000, repeat=20)) / 1000

    with_ours = seconds()
    plugins.get_plugin_manager()._middleware.clear()
    note("middleware", with_ours - seconds())
