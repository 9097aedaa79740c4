// An account is one radio: its settings, its data folder and how its binary is run.
import { existsSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { resolveStateDir } from "openclaw/plugin-sdk/state-paths";
import { CHANNEL } from "./shared.js";

/** @import { OpenClawConfig, PluginRuntime } from "openclaw/plugin-sdk/channel-core" */
/** @typedef {ReturnType<typeof resolveAccount>} Account */

const ONLY_ACCOUNT = "default";
// OpenClaw keeps the model's keys among its variables, so a running gateway gets only what it needs to run.
const SYSTEM_VARIABLES = [
  ...["PATH", "HOME", "USER", "TMPDIR", "TZ", "LANG", "XDG_RUNTIME_DIR"],
  ...["SYSTEMROOT", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "PATHEXT", "TEMP", "TMP"],
];

/**
 * An account's own copy is as old as its start, and the owner may have tightened the policy since.
 * @param {PluginRuntime} runtime
 */
export function currentConfig(runtime) {
  return /** @type {OpenClawConfig} */ (runtime.config.current());
}

/** @param {OpenClawConfig} cfg */
export function listAccountIds(cfg) {
  const named = Object.keys(cfg.channels?.[CHANNEL]?.accounts ?? {});
  return named.length > 0 ? named : [ONLY_ACCOUNT];
}

/**
 * @param {OpenClawConfig} cfg
 * @param {string | null} [id]
 */
export function resolveAccount(cfg, id) {
  const accountId = id ?? ONLY_ACCOUNT;
  const { accounts = {}, ...common } = cfg.channels?.[CHANNEL] ?? {};
  /** @type {Record<string, unknown>} */
  const settings = { ...common, ...accounts[accountId] };
  return {
    accountId,
    settings,
    enabled: common.enabled !== false && settings.enabled !== false,
    unasked: settings.allow_unasked_commands === true,
    alone: Object.keys(accounts).length === 0,
  };
}

/** @param {Account} account */
export function dataDir(account) {
  return join(resolveStateDir(), "plugin-data", CHANNEL, account.accountId);
}

/**
 * A renamed account would start with an empty folder: it would trust any key anew, and let forgotten nodes back in.
 * @param {OpenClawConfig} cfg
 * @param {Account} account
 */
export function checkFolder(cfg, account) {
  const own = dataDir(account);
  const parent = dirname(own);
  const folders = existsSync(parent) ? readdirSync(parent) : [];
  const pinned = folders.filter((id) => existsSync(join(parent, id, "pins.json")));
  const left = pinned.filter((id) => !listAccountIds(cfg).includes(id));
  if (left.length === 0 || pinned.includes(account.accountId)) return;
  throw new Error(
    `The account "${account.accountId}" has no pinned keys, and ${parent} holds those of an account that is gone: ` +
      `${left.join(", ")}. If it is the same radio, rename that folder to "${account.accountId}". ` +
      "If not, put that account back or move its folder elsewhere. Then run: openclaw gateway restart",
  );
}

/**
 * What the owner types for the binary's commands.
 * @param {Account} account
 */
export function commandLine({ accountId, alone }) {
  return `openclaw ${CHANNEL}${alone ? "" : ` --account ${accountId}`}`;
}

/**
 * @param {Account} account
 * @returns {NodeJS.ProcessEnv}
 */
export function environment(account) {
  // A variable cannot say which radio it is for, and would admit its nodes to all of them.
  const inherited = Object.entries(process.env).filter(
    ([name]) => SYSTEM_VARIABLES.includes(name.toUpperCase()) || (account.alone && name.startsWith("MESHTASTIC_")),
  );
  return Object.fromEntries(inherited);
}

/** @param {Account} account */
export function program(account) {
  const given = String(account.settings.binary ?? "").trim() || environment(account).MESHTASTIC_BINARY;
  if (given) return given;
  const architecture = process.arch === "x64" ? "amd64" : process.arch;
  const windows = process.platform === "win32";
  const platform = `${windows ? "windows" : process.platform}-${architecture}`;
  const packed = join(import.meta.dirname, "bin", `${CHANNEL}-${platform}${windows ? ".exe" : ""}`);
  if (!existsSync(packed)) {
    throw new Error(`This package is for another machine. Install ${CHANNEL}-openclaw-${platform}.tgz in its place.`);
  }
  return packed;
}
