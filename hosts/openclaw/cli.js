// `openclaw radio-dm-gateway [--account NAME] <command>`: the binary's own commands.
import { spawnSync } from "node:child_process";
import { dataDir, environment, listAccountIds, program, resolveAccount } from "./accounts.js";
import manifest from "./openclaw.plugin.json" with { type: "json" };
import { CHANNEL } from "./shared.js";

/** @import { OpenClawConfig, OpenClawPluginApi } from "openclaw/plugin-sdk/channel-core" */

const WITHOUT_DATA = ["demo", "serve", "sim"];

/** @param {OpenClawPluginApi} api */
export function registerCli(api) {
  api.registerCli(
    ({ program: openclaw, config }) => {
      openclaw
        .command(CHANNEL)
        .option("--account <name>", "The radio, if there are several")
        .argument("[arguments...]")
        .helpOption(false)
        .allowUnknownOption()
        .action((args, { account }) => {
          process.exitCode = run(config, account, args);
        });
    },
    { descriptors: manifest.cliCommands.map((command) => ({ ...command, machineOutput: () => true })) },
  );
}

/**
 * @param {OpenClawConfig} cfg
 * @param {string | undefined} named
 * @param {string[]} args
 */
function run(cfg, named, args) {
  const ids = listAccountIds(cfg);
  const usesData = args.length > 0 && !args[0].startsWith("-") && !WITHOUT_DATA.includes(args[0]);
  if (named === undefined ? usesData && ids.length > 1 : !ids.includes(named)) {
    console.error(`Choose a radio with --account: ${ids.join(", ")}.`);
    return 2;
  }
  const account = resolveAccount(cfg, named ?? ids[0]);
  // Straight after the command's name, so that a --data-dir of the user's own comes later and wins.
  const line = usesData ? args.toSpliced(1, 0, `--data-dir=${dataDir(account)}`) : args;
  const { status, error } = spawnSync(program(account), line, { env: environment(account), stdio: "inherit" });
  if (error) throw error;
  return status ?? 1;
}
