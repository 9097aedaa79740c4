// The OpenClaw channel plugin. It runs the binary and translates for it.
import { defineChannelPluginEntry } from "openclaw/plugin-sdk/channel-core";
import { listAccountIds, resolveAccount } from "./accounts.js";
import { approvalCapability, explainRefusals } from "./approvals.js";
import { registerCli } from "./cli.js";
import manifest from "./package.json" with { type: "json" };
import { guardTools } from "./policy.js";
import { CHANNEL, shared } from "./shared.js";
import { Station } from "./station.js";
import { registerTools } from "./tools.js";

/** @import { ChannelPlugin, OpenClawPluginApi } from "openclaw/plugin-sdk/channel-core" */

const { channel } = manifest.openclaw;

/** @type {ChannelPlugin<import("./accounts.js").Account>} */
const plugin = {
  id: CHANNEL,
  meta: { ...channel, selectionLabel: channel.label, docsPath: "/channels" },
  capabilities: { chatTypes: ["direct"] },
  reload: { configPrefixes: [`channels.${CHANNEL}`] },
  config: { listAccountIds, resolveAccount },
  gateway: { startAccount: (context) => new Station(context).run() },
  approvalCapability,
  outbound: {
    deliveryMode: "gateway",
    sendText: () => Promise.reject(new Error("The radio carries only the reply to a message. Nothing was sent.")),
  },
};

/**
 * OpenClaw waits five minutes for a turn that is held on an approval before it stops any channel.
 * @param {OpenClawPluginApi} api
 */
function stopWhenDraining(api) {
  api.on("gateway_start", (_event, { abortSignal }) => {
    shared.draining = abortSignal;
    abortSignal?.addEventListener("abort", () => shared.stations.forEach((station) => void station.child.stop()));
  });
}

const entry = defineChannelPluginEntry({
  id: CHANNEL,
  name: channel.label,
  description: manifest.description,
  plugin,
  registerCliMetadata: registerCli,
  registerFull: stopWhenDraining,
  // An agent's run may use a copy of the plugin for which registerFull is never called.
  registerCapabilities: (api) => {
    guardTools(api);
    explainRefusals(api);
    registerTools(api);
  },
});

export default entry;
