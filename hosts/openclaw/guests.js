// A guest is answered by OpenClaw's model and nothing else of OpenClaw's: no session, memory, workspace file or tool.
import { environment } from "./accounts.js";
import { MAX_TEXT } from "./child.js";

/**
 * @param {import("./station.js").Station} station
 * @param {{node: string, turn: string, text: string, context: string, guest: {prompt: string, history: object[]}}} message
 * @param {AbortSignal} signal
 */
export async function answerGuest(station, { node, turn, text, context, guest }, signal) {
  let failed = false;
  try {
    // An isolated completion takes one message. Unlike a direct one, it works with every runtime that can do without tools.
    const earlier = guest.history.length ? `Earlier in this chat: ${JSON.stringify(guest.history)}\n\nNow: ` : "";
    const answer = await station.runtime.llm.complete({
      systemPrompt: `${guest.prompt} ${context}`,
      messages: [{ role: "user", content: earlier + text }],
      execution: { mode: "isolated-agent-runtime" },
      signal,
    });
    station.tell("send", { node, turn, text: answer.text.slice(0, MAX_TEXT) });
  } catch (error) {
    failed = true;
    if (!signal.aborted) station.context.log?.warn(`The turn of ${node} failed: ${error}`);
  }
  station.tell("end_turn", { node, turn, failed });
}

/**
 * A binary that knows no roles ignores the setting, and would hand over a guest as an owner.
 * @param {string | undefined} role
 * @param {import("./accounts.js").Account} account
 */
export function checkOwner(role, account) {
  const settings = Object.entries({ ...environment(account), ...account.settings });
  const hasGuests = settings.some(([key, value]) => /^(meshtastic.?)?guests$/i.test(key) && String(value ?? "").trim());
  if (role ? role !== "owner" : hasGuests) throw new Error("The binary and the plugin differ about guests. Update both.");
}
