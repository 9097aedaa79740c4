package meshcore

import (
	"math"
	"slices"

	"radio-dm-gateway/radio"
)

// Every command that the driver can write. None sends to a channel, changes
// the radio's parameters or touches its private key.
const (
	cmdAppStart      = 1
	cmdSendText      = 2
	cmdListContacts  = 4
	cmdGetClock      = 5
	cmdSetClock      = 6
	cmdAdvertise     = 7
	cmdPutContact    = 9
	cmdNextMessage   = 10
	cmdResetPath     = 13
	cmdSetPosition   = 14
	cmdRemoveContact = 15
	cmdDeviceQuery   = 22
	cmdSetSharing    = 38
	cmdStats         = 56
)

const (
	// clientLevel asks for messages with their SNR.
	clientLevel = 3
	statsCore   = 0
	statsRadio  = 1
)

func appStart() []byte {
	return append([]byte{cmdAppStart, 7: 0}, "radio-dm-gateway"...)
}

func sendText(to prefix, timestamp uint32, attempt byte, text string) []byte {
	command := le.AppendUint32([]byte{cmdSendText, textPlain, attempt}, timestamp)
	return append(append(command, to[:]...), text...)
}

func listContacts(since uint32) []byte { return le.AppendUint32([]byte{cmdListContacts}, since) }

func setClock(seconds uint32) []byte { return le.AppendUint32([]byte{cmdSetClock}, seconds) }

func resetPath(key radio.Key) []byte { return append([]byte{cmdResetPath}, key[:]...) }

func removeContact(key radio.Key) []byte { return append([]byte{cmdRemoveContact}, key[:]...) }

func putContact(record []byte) []byte { return append([]byte{cmdPutContact}, record...) }

func putFavourite(record []byte) []byte {
	const flags = 1 + len(radio.Key{}) + 1
	command := putContact(record)
	command[flags] |= flagFavourite
	return command
}

// newRecord is a person with no known path. It leaves out the time of change,
// which the radio then sets: it would never list a contact whose time is zero.
func newRecord(key radio.Key, name string) []byte {
	var path [64]byte
	var paddedName [32]byte
	var advertTimeAndPosition [12]byte
	copy(paddedName[:len(paddedName)-1], name)
	return slices.Concat(key[:], []byte{kindPerson, 0, noPath}, path[:], paddedName[:], advertTimeAndPosition[:])
}

func advertise(flood bool) []byte {
	if flood {
		return []byte{cmdAdvertise, 1}
	}
	return []byte{cmdAdvertise, 0}
}

func setPosition(position radio.Position) []byte {
	command := []byte{cmdSetPosition}
	for _, degrees := range []float64{position.Latitude, position.Longitude} {
		command = le.AppendUint32(command, uint32(int32(math.Round(degrees*1e6))))
	}
	return command
}

// setLocationPolicy has to repeat the two settings that stand before the policy.
func setLocationPolicy(self selfInfo, policy byte) []byte {
	return []byte{cmdSetSharing, self.manualAdd, self.telemetry, policy}
}
