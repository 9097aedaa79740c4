"""The radios' official clients as the person's end, with the methods of `sim.Chat`."""

from urllib.parse import urlsplit

from meshtastic.tcp_interface import TCPInterface
from pubsub import pub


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

    def say(self, text):
        self._interface.sendText(text, destinationId=self._peer, wantAck=True)

    def received(self):
        return list(self._texts)

    def close(self):
        pub.unsubscribe(self._on_text, "meshtastic.receive.text")
        self._interface.close()


OFFICIAL_CLIENTS = {"meshtastic": MeshtasticClient}
