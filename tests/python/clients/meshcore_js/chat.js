// The person's end, by meshcore.js: node chat.js RADIO_URL PEER_KEY.
// Each line of input goes to the peer; events come out as JSON lines.
import { Buffer } from "node:buffer";
import process from "node:process";
import { createInterface } from "node:readline";

import { Constants, TCPConnection } from "@liamcottle/meshcore.js";

const [url, peer] = process.argv.slice(2);
const { hostname, port } = new URL(url);
const radio = new TCPConnection(hostname, Number(port));

const report = (event, fields) => console.log(JSON.stringify({ event, ...fields }));
const hex = (bytes) => Buffer.from(bytes).toString("hex");

// Answers carry no request id, so commands take turns.
let lastCommand = Promise.resolve();
const inTurn = (command) => (lastCommand = lastCommand.then(command));

async function readInbox() {
  for (const { contactMessage } of await radio.getWaitingMessages()) {
    if (!contactMessage) continue;
    report("received", { from: hex(contactMessage.pubKeyPrefix), text: contactMessage.text });
  }
}

await new Promise((connected) => {
  radio.on("connected", connected);
  radio.connect();
});
const self = await radio.getSelfInfo();
const contacts = await radio.getContacts();
report("ready", { node: hex(self.publicKey), contacts: contacts.map((contact) => hex(contact.publicKey)) });

radio.on(Constants.PushCodes.MsgWaiting, () => inTurn(readInbox));
radio.on(Constants.PushCodes.SendConfirmed, ({ ackCode }) => report("acknowledged", { code: ackCode }));
inTurn(readInbox);

for await (const line of createInterface({ input: process.stdin })) {
  await inTurn(async () => {
    const sent = await radio.sendTextMessage(Buffer.from(peer, "hex"), line);
    report("sent", { code: sent.expectedAckCrc, flood: sent.result === 1 });
  });
}
radio.close();
