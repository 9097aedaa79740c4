// This module as OpenClaw has announced it for January 2027: without getRuntimeConfig.
export {
  getRuntimeConfigSnapshot,
  getRuntimeConfigSnapshot as readRuntimeConfig,
} from "openclaw/plugin-sdk/runtime-config-snapshot";
