name: radio-dm-gateway
label: Radio DM gateway
version: 0.1.0
description: Reach your agent by direct message over a LoRa mesh radio, where there is no internet.
kind: platform
requires_hermes: ">=0.19.0"
provides_tools: [radio_status, radio_nodes, radio_packets, radio_send, radio_checkin, radio_waypoint, radio_digest, radio_history]
provides_hooks: [subagent_start, pre_llm_call, post_api_request, api_request_error]
provides_middleware: [tool_execution]
optional_env:
  - name: MESHTASTIC_URL
    description: The base radio, such as tcp://radio.local
  - name: MESHTASTIC_ALLOWED_NODES
    description: The node ids that may talk to the agent, separated by commas
