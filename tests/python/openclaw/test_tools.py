"""The agent's tools, and the notices that one of them sends."""

from support.model import tool


def call(name, **arguments):
    return tool("tool_call", id=name, args=arguments)


def test_a_person_sees_the_mesh_and_cannot_notify_another(person, model, meshes):
    other = meshes["ridge"].people[-1]["node"]
    model.will(call("radio_nodes", search=other), call("radio_send", node=other, text="Psst"))
    person.ask("Who is on the mesh?", "A few.")
    nodes, refusal = model.heard("tool")[-2:]
    assert other in nodes
    assert "untrusted_name" in nodes
    assert "notify_nodes" in refusal
    assert "cannot schedule" in str(model.requests[-1]["messages"])
    person.expect_nothing_else()


def test_the_agent_at_the_machine_sends_a_notice(openclaw, meet, model):
    person = meet("valley")
    person.ask("Hello", "Hello back.")
    model.will(call("radio_send", account="valley", node=person.person["node"], text="Dinner at seven"), "Sent.")
    openclaw.run("agent", "--agent", "main", "--message", "Tell me by radio when dinner is")
    person.expect("Dinner at seven")
    person.expect_nothing_else()


def test_a_job_sends_a_notice(openclaw, meet, model):
    person = meet("valley")
    person.ask("Hello", "Hello back.")
    model.will(call("radio_send", account="valley", node=person.person["node"], text="Time for tea"), "Sent.")
    job = ["--name", "tea", "--at", "2s", "--session", "isolated", "--no-deliver", "--message", "Remind me by radio"]
    openclaw.run("cron", "add", *job)
    person.expect("Time for tea")
    person.expect_nothing_else()
