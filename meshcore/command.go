package meshcore

import (
	"math"

	"radio-dm-gateway/radio"
)

// Every command that the driver can write. None sends to a channel, changes
// the radio's parameters or touches its private key.
const (
	cmdAppStart     = 1
	cmdSendText     = 2
	cmdListContacts = 4
	cmdGetClock     = 5
	cmdSetClock     = 6
	cmdAdvertise    = 7
	cmdAddContact   = 9
	cmdNextMessage  = 10
	cmdResetPath    = 13
	cmdSetPosition  = 14
	cmdDeviceQuery  = 22
	cmdSetSharing   = 38
	cmdStats        = 56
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

// addContact stores a person as a favourite, which a full table never evicts.
// It leaves out the time of change: the radio would never list a contact whose time is zero.
func addContact(key radio.Key) []byte {
	const favourite = 1
	var path [64]byte
	var name [32]byte
	var advertTimeAndPosition [12]byte
	copy(name[:], idOf(key)[:8])
	command := append([]byte{cmdAddContact}, key[:]...)
	command = append(command, kindPerson, favourite, noPath)
	return append(append(append(command, path[:]...), name[:]...), advertTimeAndPosition[:]...)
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
