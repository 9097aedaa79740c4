// Offers the gateway's tools to the agent. The gateway defines them, runs them and decides who may.
import { currentConfig, listAccountIds } from "./accounts.js";
import { CHANNEL, shared } from "./shared.js";
import definitions from "./tools.json" with { type: "json" };

/** @import { OpenClawPluginApi } from "openclaw/plugin-sdk/channel-core" */
/** @typedef {{messageChannel?: string, agentAccountId?: string, sessionKey?: string}} Caller */

export const RADIO_TOOLS = definitions.map(({ name }) => name);
// OpenClaw's names for its own terminal and page, and for runs that it schedules.
const LOCAL = ["webchat", "cron", "heartbeat"];

/** @param {OpenClawPluginApi} api */
export function registerTools(api) {
  api.registerTool(
    (caller) => {
      // A person on one radio sees no other.
      const onRadio = caller.messageChannel === CHANNEL;
      const ids = onRadio ? [caller.agentAccountId] : listAccountIds(currentConfig(api.runtime));
      return definitions.map((definition) => toolFor(caller, ids, definition));
    },
    { names: RADIO_TOOLS },
  );
}

/**
 * @param {Caller} caller
 * @param {(string | undefined)[]} ids The radios that the caller may use.
 * @param {(typeof definitions)[number]} definition
 */
function toolFor(caller, ids, { name, title, description, parameters }) {
  const choice = ids.length > 1 ? { account: { type: "string", enum: ids, description: "Which radio." } } : {};
  return {
    name,
    label: title,
    description,
    parameters: {
      ...parameters,
      properties: { ...parameters.properties, ...choice },
      required: [...parameters.required, ...Object.keys(choice)],
    },
    /**
     * @param {string} _id
     * @param {any} params
     */
    async execute(_id, { account, ...rest }) {
      const id = ids.length > 1 ? account : ids[0];
      const station = shared.stations.get(id);
      if (!station) throw new Error(`The radio "${id}" is not running in this OpenClaw.`);
      const result = await station.child.call("call_tool", { name, arguments: rest, platform: platformOf(caller) });
      if (result.is_error) throw new Error(JSON.parse(result.text).error);
      return { content: [{ type: /** @type {const} */ ("text"), text: result.text }], details: {} };
    },
  };
}

/** @param {Caller} caller */
function platformOf({ messageChannel = "", sessionKey }) {
  // A webhook's run has no channel, but its text comes from outside.
  if (sessionKey?.split(":").includes("hook")) return "hook";
  return LOCAL.includes(messageChannel) ? "" : messageChannel;
}
