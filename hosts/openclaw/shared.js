import manifest from "./package.json" with { type: "json" };

export const CHANNEL = manifest.openclaw.channel.id;

/**
 * @typedef {object} Shared
 * @property {Map<string, import("./station.js").Station>} stations The running radios, by account.
 * @property {AbortSignal} [draining] Aborts when OpenClaw starts to shut down, long before it stops its channels.
 */

/**
 * OpenClaw loads these modules again for hooks and tools, and only a global is seen by every copy.
 * @type {Shared}
 */
export const shared = (/** @type {Record<symbol, Shared>} */ (globalThis)[Symbol.for(CHANNEL)] ??= {
  stations: new Map(),
});

/**
 * The radio whose session this is, if it is a radio's.
 * @param {string | undefined} sessionKey
 */
export function accountOfSession(sessionKey) {
  const [, , channel, accountId] = sessionKey?.split(":") ?? [];
  return channel === CHANNEL ? accountId : undefined;
}

/** @param {string | null | undefined} sessionKey */
export function turnOfSession(sessionKey) {
  const turns = [...shared.stations.values()].flatMap((station) => [...station.turns.values()]);
  return turns.find((turn) => turn.session.key === sessionKey && !turn.signal.aborted);
}
