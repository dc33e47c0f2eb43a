import asyncio
import json
import sys

from support import REPO, skip_under_wine

from memvault.core.text.tokens import count_tokens

skip_under_wine("mcp")

from mcp import Client, StdioServerParameters  # noqa: E402
from mcp.types import Implementation  # noqa: E402


def serve(device, scenario, *flags):
    """Run a scenario against a real server process, through the real client."""

    async def main():
        words = [str(REPO / "scripts/memvault"), "mcp", *flags]
        server = StdioServerParameters(command=sys.executable, args=words, env=device.env())
        async with Client(server, client_info=Implementation(name="Test Client", version="1")) as client:

            async def call(tool, failing=False, **arguments):
                reply = await client.call_tool(tool, arguments)
                text = reply.content[0].text
                assert reply.is_error == failing, text
                return json.loads(text) if text.startswith("{") else text

            await scenario(client, call)

    asyncio.run(main())


def test_parallel_calls_a_hand_edit_and_a_plan(device):
    path = "context/tides/CONTEXT.md"

    async def scenario(client, call):
        def add(n):
            return call("add", session="tides", section="facts", text=f"Reading {n}", tag="U")

        assert (await call("open", session="tides"))["created"]
        first = await asyncio.gather(*map(add, range(10)))
        device.write(path, device.read(path).replace("## Todos\n", "## Todos\n- [ ] Typed by hand\n"))
        await asyncio.gather(*map(add, range(10, 20)), call("search", query="reading"), call("brief", session="tides"))
        assert set(device.texts("tides")) == {"Typed by hand", *(f"Reading {n}" for n in range(20))}
        assert first[0]["id"].startswith("test-client-")

        batch = {"session": "tides", "decisions": [{"mark": "-", "id": added["id"]} for added in first[:2]]}
        before = device.snapshot()
        plan = await call("apply", **batch)
        assert len(plan["plan"]) == 2
        assert (await call("apply", **batch, confirm="yes"))["applied"] is False
        assert device.snapshot() == before
        device.write(path, device.read(path).replace("`[U]` Reading 0 ", "`[U]` Reading zero "))
        stale = await call("apply", **batch, confirm=plan["plan_id"])
        assert "has changed" in stale["message"]
        assert "Reading zero" in device.texts("tides")
        await call("apply", **batch, confirm=stale["plan_id"])
        assert len(device.texts("tides")) == 19

    serve(device, scenario, "--yes")  # The flag must not confirm a client's plans.


def test_every_tool_its_schema_and_the_protocol(device):
    async def scenario(client, call):
        tools = (await client.list_tools()).tools
        assert len(tools) <= 15
        assert count_tokens(json.dumps([tool.model_dump(by_alias=True, exclude_none=True) for tool in tools])) < 2500
        assert all(tool.description and tool.annotations.open_world_hint is False for tool in tools)
        assert "iron rules" in (await client.read_resource("memvault://protocol")).contents[0].text

        here = {"session": "tides"}
        await call("open", **here, project="coast")
        todo = await call("add", **here, section="todos", text='["a JSON list stays text"]')
        assert todo["id"].startswith("codex-")
        await call("change", **here, id=todo["id"], action="tick")
        await call("add", **here, section="log", text="Read the gauge")
        await call("remember", text="Likes metric units", tag="U")
        await call("shelve", slug="gauge", title="The gauge", kind="topic", body="## Decisions\n- Use the pier gauge.",
                   digest="The pier gauge was chosen; the buoy was rejected.")  # fmt: skip
        assert "Use the pier gauge" in await call("recall", id="gauge", section="decisions")
        await call("shape", **here, step="mode", value="SHAPING")
        await call("shape", **here, step="gate", value="ASK", text="Who reads it?")
        assert "Who reads it?" in await call("shape", True, **here, step="mode", value="SYNTHESIS")
        await call("close", **here, handoff="Chart is next")

        before = device.snapshot()
        (item, _) = (await call("show", **here))["items"]
        assert (item["text"], item["done"]) == ('["a JSON list stays text"]', True)
        assert "Chart is next" in await call("brief", project="coast")
        assert (await call("search", query="metric"))["results"][0]["tag"] == "U"
        assert "Did you mean 'tides'" in await call("show", True, session="tide")
        assert "confidence" in await call("add", True, **here, section="facts", text="A guess", tag="I")
        assert device.snapshot() == before

    serve(device, scenario, "--agent", "codex")


def test_arguments_are_checked_and_no_error_repeats_a_secret(device):
    key = "ghp_" + "a1B2c3D4e5F6" * 3
    device.ok("open", "tides", "--topic", "Tides")

    async def scenario(client, call):
        assert len((await call("search", topic="tides", since=7, project=None))["results"]) == 1
        misspelt = await call("add", True, session="tides", section="todos", text="Chart", supersede="x")
        assert "no argument supersede" in misspelt and "supersedes" in misspelt
        bad_section = await call("add", True, session="tides", section=key, text="Chart")
        assert "'todos'" in bad_section
        for error in (bad_section, await call("show", True, session=key), await call("search", True, since=key)):
            assert "a1b2" not in error.lower()
        assert device.texts("tides") == []

    serve(device, scenario)


def test_without_the_package_it_says_what_to_install(device):
    done = device.spawn("mcp")
    assert (done.code, done.out) == (2, "")
    assert "pip install" in done.err


def test_an_agent_keeps_memory_true_through_the_tools(device, repository):
    folder = repository("shop")
    (folder / "pay.py").write_bytes(b"LIMIT = 500\n")
    (folder / "CLAUDE.md").write_bytes(b"Use pnpm.\n")
    fact = {"mark": "+", "section": "facts", "tag": "E", "source": "pay.py:1", "cues": "cap"}

    async def scenario(client, call):
        await call("open", session="s", cwd=str(folder))
        update = [{**fact, "text": "The payment limit is 500"}, {"mark": "+", "section": "todos", "text": "Raise it"}]
        old, todo = (await call("apply", session="s", decisions=update, confirm="update"))["ids"]
        removal = [{"mark": "-", "id": old}, {"mark": "-", "id": todo}]
        assert (await call("apply", session="s", decisions=removal, confirm="update"))["applied"] is False
        assert [each["id"] for each in (await call("todos"))["todos"]] == [todo]

        (folder / "pay.py").write_bytes(b"LIMIT = 900\n")
        assert [(each["kind"], each["ids"]) for each in (await call("review"))["questions"]] == [
            ("source_changed", [old])
        ]
        new = await call("remember", text="The payment limit is 900", tag="E", source="pay.py:1", cwd=str(folder))
        assert (new["project"], new["related"][0]["id"]) == ("shop", old)
        assert (await call("change", id=old, action="retire", other=new["id"]))["standing"] == "superseded"
        assert "user's memory" in (await call("remember", text="Likes tea", tag="U"))["note"]

        plan = await call("move", action="adopt", path="CLAUDE.md")
        await call("move", action="adopt", path="CLAUDE.md", confirm=plan["plan_id"])
        text = (await call("move", action="export"))["text"]
        assert [said in text for said in ("pnpm", "is 900", "is 500", "tea")] == [True, True, False, False]

    serve(device, scenario)
