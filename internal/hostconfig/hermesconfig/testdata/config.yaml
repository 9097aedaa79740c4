# The agent at the cabin
model:
  default: local-model
  context_length: 128000

approvals:
  mode: manual  # ask every time
  timeout: 300

plugins:
  enabled:
  - radio-dm-gateway
  disabled: [weather]

platform_toolsets:
  radio-dm-gateway: [web, clarify]

platforms:
  radio-dm-gateway:
    enabled: true
    extra:
      url: tcp://radio.example
      allowed_nodes:
        - "!aabbccdd"  # Zoë's handheld
        - "!11223344"
      delivery: confirmed
      airtime_percent: 2.5
      max_chunks: 3
