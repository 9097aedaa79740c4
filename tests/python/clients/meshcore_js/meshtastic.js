// chat.js for Meshtastic, by its official JavaScript client: node meshtastic.js RADIO_URL PEER_ID.
import process from "node:process";
import { createInterface } from "node:readline";

import { MeshDevice, Types } from "@meshtastic/core";
import { TransportNode } from "@meshtastic/transport-node";

const [url, peer] = process.argv.slice(2);
const { hostname, port } = new URL(url);
const noTimeout = 0;
const radio = new MeshDevice(await TransportNode.create(hostname, Number(port), noTimeout));
radio.log.settings.type = "hidden";

const report = (event, fields) => console.log(JSON.stringify({ event, ...fields }));
const id = (number) => `!${number.toString(16).padStart(8, "0")}`;

let self;
const contacts = [];
radio.events.onMyNodeInfo.subscribe(({ myNodeNum }) => (self = myNodeNum));
radio.events.onNodeInfoPacket.subscribe(({ num }) => num !== self && contacts.push(id(num)));
radio.events.onMessagePacket.subscribe(({ from, data }) => from !== self && report("received", { from: id(from), text: data }));
radio.events.onDeviceStatus.subscribe((status) => {
  if (status === Types.DeviceStatusEnum.DeviceConfigured) report("ready", { node: id(self), contacts });
});
// It waits for an acknowledgement that no radio gives to this request.
radio.configure().catch(() => {});

for await (const line of createInterface({ input: process.stdin })) {
  report("acknowledged", { code: await radio.sendText(line, Number.parseInt(peer.slice(1), 16), true) });
}
await radio.disconnect();
