package meshtastic

import (
	"fmt"

	"radio-dm-gateway/meshtastic/wire"
	"radio-dm-gateway/radio"
)

// findings lists what is wrong with the radio's set-up, worst first.
func (p *profile) findings() []radio.Finding {
	const (
		update = "Update the radio's firmware with the Meshtastic web flasher."
		udpOff = "Turn off UDP broadcast in the app's Network settings, or run: meshtastic --set network.enabled_protocols 0"
	)
	var found []radio.Finding
	add := func(applies bool, severity radio.Severity, code, problem, fix string) {
		if applies {
			found = append(found, radio.Finding{Code: code, Severity: severity, Problem: problem, Fix: fix})
		}
	}
	udp := p.network.GetProtocols()&1 != 0
	udpAlways := !p.firmware.before(addsUDP) && p.firmware.before(switchesUDP)
	routes := p.role == wire.Role_ROLE_ROUTER || p.role == wire.Role_ROLE_ROUTER_LATE
	region := p.lora.GetRegion()

	add(p.firmware.before(clearsMQTTProof), radio.Unsafe, "firmware-too-old",
		fmt.Sprintf("Firmware %q cannot prove who sent a direct message; that takes 2.5.19 or later.", p.firmwareName),
		update)
	add(udpAlways, radio.Unsafe, "firmware-too-old",
		fmt.Sprintf("Firmware %s listens for UDP whatever it is set to, so anyone on the radio's network can pose as an allowed node.", p.firmwareName),
		update)
	add(p.user.GetLicensed(), radio.Unsafe, "ham-mode",
		"The radio is in ham mode, which turns off encryption, so no sender can be proved.",
		"Turn off \"Licensed amateur radio\" in the app's User settings.")
	add(udp && !udpAlways && p.firmware.before(clearsOrMarksUDP), radio.Unsafe, "udp-forgeable",
		fmt.Sprintf("UDP is on, and with firmware %s anyone on the radio's network can then pose as an allowed node.", p.firmwareName),
		udpOff)
	add(p.mqtt.GetEnabled() && p.uplinks && (!p.mqtt.GetEncryptionEnabled() || p.mqtt.GetJsonEnabled()), radio.Unsafe, "mqtt-publishes-dms",
		"The radio can publish its direct messages, unencrypted, to its MQTT broker.",
		"In the app's MQTT settings turn encryption on and JSON off, or run: meshtastic --set mqtt.encryption_enabled true --set mqtt.json_enabled false")

	add(region == regionUnset, radio.Fault, "region-unset",
		"The radio has no region, so it does not transmit.",
		"Choose your region in the app's LoRa settings, or run, for example: meshtastic --set lora.region EU_868")
	add(!p.lora.GetTxEnabled(), radio.Fault, "transmit-off",
		"The radio's transmitter is switched off.",
		"Turn on \"Transmit enabled\" in the app's LoRa settings, or run: meshtastic --set lora.tx_enabled true")
	// A radio makes its keys once it has a region, and has none in ham mode.
	add(p.key.IsZero() && region != regionUnset && !p.user.GetLicensed(), radio.Fault, "no-key",
		"The radio has no public key, so nobody can send it an encrypted direct message.",
		"Generate a key in the app's Security settings, then restart the radio.")
	add(p.airUsed > regionOf(region).dutyCycle && !p.lora.GetOverrideDutyCycle(), radio.Fault, "duty-cycle",
		"The radio has used up its region's duty cycle, and sends nothing, not even acknowledgements.",
		"It recovers within the hour. If this repeats, have the radio relay less: set its role to CLIENT_MUTE, or use a faster preset.")
	add(p.storeForward.GetEnabled() && (p.storeForward.GetServer() || routes), radio.Fault, "store-forward-server",
		"The radio is a store-and-forward server, which hands over texts without the proof of their sender, so nobody is answered.",
		"Turn off the Store & Forward module in the app, or run: meshtastic --set store_forward.enabled false")

	add(udp && !p.firmware.before(clearsOrMarksUDP), radio.Warning, "udp-on",
		"UDP is on. A message that reaches the radio over its network, not by LoRa, may go unanswered.",
		udpOff)
	add(p.managed, radio.Warning, "managed-mode",
		"The radio is in managed mode, so the gateway can neither set its clock nor restore a key that it forgets.",
		"From the radio's admin node, turn off \"Managed mode\" in its Security settings.")
	add(p.firmware.before(replacesWeakKeys) && !p.firmware.before(clearsMQTTProof) && !udpAlways, radio.Warning, "firmware-old",
		fmt.Sprintf("Firmware %s may keep a key that other radios are known to share, which 2.7.4 replaces. Before 2.6.8 the gateway also cannot restore a key that the radio forgets.", p.firmwareName),
		update)
	add(p.lora.GetOverrideDutyCycle() && regionOf(region).dutyCycle < 100, radio.Warning, "duty-cycle-override",
		"The radio is set to ignore its region's limit on time on air, which may be against the law.",
		"Turn off \"Override duty cycle\" in the app's LoRa settings, or run: meshtastic --set lora.override_duty_cycle false")
	add(p.lora.GetHopLimit() == 0, radio.Warning, "hop-limit-zero",
		"The radio's hop limit is 0, so its own packets are not relayed and distant nodes never learn its key.",
		"Set the hop limit in the app's LoRa settings, or run: meshtastic --set lora.hop_limit 3")
	return found
}
