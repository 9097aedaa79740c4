"""The official Python client talks to our driver through the simulator."""

import asyncio
from urllib.parse import urlsplit

import pytest
from support import wait_for

from meshcore import EventType, MeshCore


async def connect(radio):
    url = urlsplit(radio["url"])
    if url.scheme == "meshcore+serial":
        return await MeshCore.create_serial(url.path)
    return await MeshCore.create_tcp(url.hostname, url.port)


async def until(condition, what):
    await asyncio.to_thread(wait_for, condition, what)


@pytest.mark.parametrize("flags", [(), ("--pty",)], ids=["tcp", "serial"])
def test_exchanges_messages(start_sim, start_chat, flags):
    sim = start_sim("--radio", "meshcore", *flags)
    (person,) = sim.people
    ours = start_chat(sim.base, person)

    async def converse():
        theirs = await connect(person)
        try:
            assert theirs.self_info["public_key"] == person["node"]
            assert (theirs.self_info["radio_freq"], theirs.self_info["radio_sf"]) == (910.525, 7)
            assert (await theirs.commands.send_device_query()).payload["ver"] == "v1.17.1"
            assert (await theirs.commands.get_stats_core()).payload["battery_mv"] == 4100
            assert (await theirs.commands.get_stats_radio()).payload["last_snr"] == 7.5
            contacts = (await theirs.commands.get_contacts()).payload
            base = contacts[sim.base["node"]]
            assert (base["adv_name"], base["type"]) == ("Base", 1)

            received, acknowledged = [], []
            theirs.subscribe(EventType.CONTACT_MSG_RECV, lambda event: received.append(event.payload))
            theirs.subscribe(EventType.ACK, lambda event: acknowledged.append(event.payload["code"]))
            await theirs.start_auto_message_fetching()

            sent = await theirs.commands.send_msg(base, "grüezi from the hill")
            await until(lambda: acknowledged and ours.received(), "the acknowledgement")
            assert acknowledged == [sent.payload["expected_ack"].hex()]
            assert ours.received() == ["grüezi from the hill"]

            longest = "é" * 77 + "!"
            ours.say(longest)
            await until(lambda: received, "the answer")
            assert [(m["pubkey_prefix"], m["text"], m["SNR"]) for m in received] == [
                (sim.base["node"][:12], longest, 7.5)
            ]
        finally:
            await theirs.disconnect()

    asyncio.run(converse())
