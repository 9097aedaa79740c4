// Package meshtastic drives a Meshtastic radio through its client protocol.
package meshtastic

import "radio-dm-gateway/radio"

const family = "Meshtastic"

// maxText is what 255 bytes on air leave after the header, the encryption and the encoding.
const maxText = 220

// Driver is the Meshtastic family, firmware 2.5.19 and later.
var Driver = radio.Driver{
	Name:      family,
	Port:      4403,
	MaxText:   maxText,
	ParseNode: parseNode,
	IDOfKey:   idOfKey,
	Pings:     true,
	Maps:      true,
	Bell:      "\a",
	Open:      open,
}
