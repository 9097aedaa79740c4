"""The shims that join an agent host to the radio-dm-gateway binary."""
