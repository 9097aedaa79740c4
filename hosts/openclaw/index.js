// The OpenClaw channel plugin. It runs the binary and translates for it.
import { defineChannelPluginEntry } from "openclaw/plugin-sdk/channel-core";
import { listAccountIds, resolveAccount } from "./accounts.js";
import { approvalCapability, explainRefusals } from "./approval-hooks.js";
import { registerCli } from "./cli-metadata.js";
import manifest from "./package.json" with { type: "json" };
import { guardTools } from "./policy.js";
import { CHANNEL, shared, turnOfSession } from "./shared.js";
import { registerTools } from "./tools.js";

/** @import { ChannelPlugin, OpenClawPluginApi, PluginRuntime } from "openclaw/plugin-sdk/channel-core" */

const { channel } = manifest.openclaw;
/** @type {PluginRuntime} */
let runtime;

// station.js and session.js need much of OpenClaw, so they are imported late: a command does not wait for them.

/** @type {ChannelPlugin<import("./accounts.js").Account>} */
const plugin = {
  id: CHANNEL,
  meta: { ...channel, selectionLabel: channel.label, docsPath: "/channels" },
  capabilities: { chatTypes: ["direct"] },
  reload: { configPrefixes: [`channels.${CHANNEL}`] },
  config: { listAccountIds, resolveAccount },
  gateway: { startAccount: async (context) => new (await import("./station.js")).Station(context, runtime).run() },
  approvalCapability,
  outbound: {
    deliveryMode: "gateway",
    sendText: () => Promise.reject(new Error("The radio carries only the reply to a message. Nothing was sent.")),
  },
};

/** @param {OpenClawPluginApi} api */
function followGateway(api) {
  // Services start after OpenClaw has found the interrupted turns, and before it resumes them.
  api.registerService({
    id: CHANNEL,
    start: async ({ config }) => (await import("./session.js")).abandonTurns(config),
  });
  // OpenClaw waits five minutes for a turn that is held on an approval before it stops any channel.
  api.on("gateway_start", (_event, { abortSignal }) => {
    shared.draining = abortSignal;
    abortSignal?.addEventListener("abort", () => shared.stations.forEach((station) => void station.child.stop()));
  });
}

/** @param {OpenClawPluginApi} api */
function followMessages(api) {
  api.on("before_message_write", ({ message }, { sessionKey }) => {
    if (message.role === "assistant") turnOfSession(sessionKey)?.asides.addMessage(message.content);
  });
}

const entry = defineChannelPluginEntry({
  id: CHANNEL,
  name: channel.label,
  description: manifest.description,
  plugin,
  setRuntime: (given) => (runtime = given),
  registerCliMetadata: registerCli,
  registerFull: followGateway,
  // An agent's run may use a copy of the plugin for which registerFull is never called.
  registerCapabilities: (api) => {
    guardTools(api);
    explainRefusals(api);
    registerTools(api);
    followMessages(api);
  },
});

export default entry;
