"""The radios' official clients as the person's end, with the methods of `sim.Chat`."""

import asyncio
import threading
import time
from urllib.parse import urlsplit

from meshtastic.tcp_interface import TCPInterface
from pubsub import pub

from meshcore import EventType, MeshCore


class MeshtasticClient:
    def __init__(self, radio, peer):
        self._peer = peer["node"]
        self._texts = []
        url = urlsplit(radio["url"])
        self._interface = TCPInterface(url.hostname, portNumber=url.port)
        pub.subscribe(self._on_text, "meshtastic.receive.text")

    def _on_text(self, packet, interface):
        if interface is self._interface and packet.get("pkiEncrypted"):
            self._texts.append(packet["decoded"]["text"])

    def nodes(self):
        return list(self._interface.nodes)

    def say(self, text):
        self._interface.sendText(text, destinationId=self._peer, wantAck=True)

    def received(self):
        return list(self._texts)

    def close(self):
        pub.unsubscribe(self._on_text, "meshtastic.receive.text")
        self._interface.close()


class MeshCoreClient:
    def __init__(self, radio, peer):
        self._peer = peer["node"]
        self._texts = []
        self._timestamp = 0
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        self._run(self._connect(urlsplit(radio["url"])))

    async def _connect(self, url):
        self._client = await MeshCore.create_tcp(url.hostname, url.port)
        self._client.subscribe(EventType.CONTACT_MSG_RECV, lambda event: self._texts.append(event.payload["text"]))
        await self._client.start_auto_message_fetching()

    def _run(self, work):
        return asyncio.run_coroutine_threadsafe(work, self._loop).result(60)

    def nodes(self):
        return list(self._run(self._client.commands.get_contacts()).payload)

    def say(self, text):
        # A text whose timestamp has these two bits is never dropped as forgeable.
        self._timestamp = max(self._timestamp + 1, int(time.time())) | 0xC0
        self._run(self._client.commands.send_msg(self._peer, text, self._timestamp))

    def received(self):
        return list(self._texts)

    def close(self):
        self._run(self._client.disconnect())
        self._loop.call_soon_threadsafe(self._loop.stop)


OFFICIAL_CLIENTS = {"meshtastic": MeshtasticClient, "meshcore": MeshCoreClient}
